/**
 * Handles the provider framework's events.
 * @param {{ResourceProperties: {greeting: string, name: string}}} event
 * @returns {Promise<{PhysicalResourceId: string, Data: {Message: string}}>}
 */
exports.handler = async ({ ResourceProperties: { greeting, name } }) => {
  if (name === "nobody") {
    throw new Error("there is nobody to greet");
  }
  return { PhysicalResourceId: "welcome", Data: { Message: `${greeting}, ${name}` } };
};
