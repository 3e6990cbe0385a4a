/**
 * @param {{name: string}} event
 * @returns {Promise<string>}
 */
exports.handler = async ({ name }) => {
  console.log(`greeting ${name}`);
  return `${process.env.GREETING}, ${name}`;
};
