import { GetFunctionCommand, LambdaClient } from "@aws-sdk/client-lambda";
import { capitalized } from "./names";

interface Visit {
  name?: string;
}

export const handler = async (visit: Visit): Promise<string> => {
  if (!visit.name) {
    throw new Error("nobody came");
  }
  const own = await new LambdaClient().send(new GetFunctionCommand({ FunctionName: "greeter" }));
  return `${process.env.GREETING}, ${capitalized(visit.name)}, says ${own.Configuration?.FunctionName}`;
};
