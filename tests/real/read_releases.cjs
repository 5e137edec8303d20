// Reads a JSON list of pull request bodies, and prints the releases that release-please sees in each.
const source = (name) => require(`${process.argv[2]}/build/src/util/${name}`);
const { PullRequestBody } = source("pull-request-body");
const { FilePullRequestOverflowHandler } = source("pull-request-overflow-handler");
const silent = { debug() {}, info() {}, warn() {}, error() {} };
const handler = new FilePullRequestOverflowHandler(null, silent);

async function releases(body) {
  const first = await handler.parseOverflow({ body });
  const second = PullRequestBody.parse(first.toString(), silent);
  return second.releaseData.map(({ component, version, notes }) => [component, `${version}`, notes]);
}

const bodies = JSON.parse(require("fs").readFileSync(0, "utf8"));
Promise.all(bodies.map(releases)).then((all) => console.log(JSON.stringify(all)));
