// Loads the .proto files in a folder with @grpc/proto-loader, and prints the tenant that a server gives.

import { readdirSync } from "node:fs";
import { promisify } from "node:util";

import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const [folder, address] = process.argv.slice(2);
const files = readdirSync(`${folder}/winnow/v1`).filter((name) => name.endsWith(".proto"));
const definition = loadSync(
  files.map((name) => `winnow/v1/${name}`),
  { includeDirs: [folder] },
);
const { AccessService } = (loadPackageDefinition(definition) as any).winnow.v1;
const access = new AccessService(address, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
const caller = await promisify(access.getCaller).call(access, {});
console.log(caller.tenant);
access.close();
