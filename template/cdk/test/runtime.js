// The least Lambda runtime that can run the CDK's own functions: it loads _HANDLER and serves invocations.
const http = require("node:http");
const https = require("node:https");
const { join } = require("node:path");

// The framework answers CloudFormation on port 443 with TLS, whatever the URL says.
https.request = (options, callback) => http.request({ ...options, hostname: "127.0.0.1", port: new URL(process.env.AWS_ENDPOINT_URL).port }, callback);

const [file, name] = process.env._HANDLER.split(".");
const handler = require(join(process.env.LAMBDA_TASK_ROOT, file))[name];
const agent = new http.Agent({ keepAlive: true });

function call(method, path, body) {
  return new Promise((resolve, reject) => {
    const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`;
    const request = http.request(url, { method, agent }, async (response) => resolve(Buffer.concat(await response.toArray())));
    request.on("error", reject).end(body && JSON.stringify(body));
  });
}

async function serve() {
  for (;;) {
    const event = JSON.parse(await call("GET", "next"));
    await handler(event).then(
      (result) => call("POST", "id/response", result ?? {}),
      (error) => call("POST", "id/error", { errorMessage: error.message }),
    );
  }
}

serve();
