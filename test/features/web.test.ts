import { execFileSync } from "node:child_process";
import dns from "node:dns/promises";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseRule } from "../../src/core/rule.ts";
import { isPrivate } from "../../src/features/web/addresses.ts";
import { fetchUrl } from "../../src/features/web/fetch.ts";
import { judgeUrl } from "../../src/policy/judge-url.ts";
import { openConnections } from "../../src/providers/connections.ts";
import { KEY } from "../support/sandbox.js";
import { sandbox } from "../support/test-sandbox.js";

const page =
  (type, body, headers = {}, status = 200) =>
  (response) =>
    response.writeHead(status, { "content-type": type, ...headers }).end(body);
const redirect = (location) => page("text/plain", "moved", { location, "set-cookie": "id=1" }, 302);
const packed = (coding, body) => page("text/plain", body, { "content-encoding": coding });

async function listening(server) {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** With a certificate, the site speaks HTTPS. */
async function site(routes, certificate) {
  const requests = [];
  function answer(request, response) {
    requests.push(request);
    (routes[request.url] ?? page("text/html", "<p>No such page", {}, 404))(response);
  }
  const port = await listening(certificate ? createTlsServer(certificate, answer) : createServer(answer));
  const host = `127.0.0.1:${port}`;
  return { requests, port, host, url: `${certificate ? "https" : "http"}://${host}` };
}

/** What the model is told of each URL, through the built command. */
async function fetched(urls, { flags = [], ...settings } = { flags: ["--yes"] }) {
  const calls = urls.map((url) => ({ name: "fetch_url", args: { url } }));
  const box = await sandbox({ script: [{ calls }, "done"], ...settings });
  const { code, stderr } = await box.ask("go", ...flags);
  expect(code, stderr).toBe(0);
  return box.requests.at(-1).results;
}

async function resultOf(route) {
  const { url } = await site({ "/a/b": route });
  return (await fetched([`${url}/a/b`]))[0].replaceAll(url, "SITE");
}

/** Fetches in this process, where every lookup is stubbed. */
function fetchHere(url, { env = {}, timeoutMs, lookup = async () => [{ address: "127.0.0.1", family: 4 }] } = {}) {
  const stub = vi.spyOn(dns, "lookup").mockImplementation(lookup);
  const connections = openConnections(env);
  onTestFinished(() => connections.close().then(() => stub.mockRestore()));
  const no = () => false;
  const context = {
    signal: new AbortController().signal,
    secrets: [],
    mask: String,
    isServerStarting: no,
    hasSandboxedServer: no,
  };
  return fetchUrl(url, connections, context, timeoutMs);
}

test("a page keeps its structure and loses its markup", async () => {
  const html = `<html><head><title>Guide</title><style>p{}</style></head><body><script>run()</script><h2>Set up</h2>
    <ul><li>One &amp; two<li><a href="../c?d">Next</a></ul><pre>if a:\n  b</pre>
    <table><tr><th>Name<th>Size<tr><td colspan=999999999>x<td>1</table></body></html>`;
  expect(await resultOf(page("text/html", html))).toBe(
    "Guide\n\n## Set up\n\n * One & two\n * Next [SITE/c?d]\n\nif a:\n  b\n\nName | Size\nx | 1",
  );
});

const PDF = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 36>>stream
BT /F 12 Tf 9 9 Td (On paper) Tj ET
endstream endobj
trailer<</Root 1 0 R>>`;

test.each([
  ["JSON", page("application/problem+json", '{"a":"<b>"}'), '{"a":"<b>"}'],
  ["a PDF", page("application/pdf", PDF), "On paper"],
  ["a charset in the header", page("text/plain; charset=Shift_JIS", Buffer.from([0x93, 0xfa])), "日"],
  ["a charset in the page", page("text/html", Buffer.from("<meta charset=latin1>\x80 é", "latin1")), "€ é"],
  ["a base address", page("text/html", "<base href=/x/><a href=y>z</a>"), "z [SITE/x/y]"],
  ["gzip", packed("gzip", gzipSync("inside")), "inside"],
  ["deflate", packed("deflate", deflateSync("inside")), "inside"],
  ["bare deflate", packed("deflate", deflateRawSync("inside")), "inside"],
  ["brotli", packed("br", brotliCompressSync("inside")), "inside"],
  ["an image", page("image/png", "x"), "It is image/png. Only HTML"],
  ["an HTTP error", undefined, "HTTP 404.\nNo such page"],
  ["long text", page("text/plain", "line\n".repeat(99_999)), "/output/"],
  ["a huge body", page("text/plain", Buffer.alloc(11e6)), "limit of 10 MB"],
  ["a body that unpacks to a huge one", packed("gzip", gzipSync(Buffer.alloc(11e6))), "limit of 10 MB"],
  ["endless nesting", page("text/html", "<div>".repeat(1e6)), "nested too deeply"],
  ["a redirect loop", redirect("b"), "more than 10 times"],
  ["a redirect to a file", redirect("file:///nothing"), "start with http://"],
])("%s gets its text or a clear message", async (_, route, expected) => {
  expect(await resultOf(route)).toContain(expected);
});

test("each redirect is judged by the rules", async () => {
  const [allowed, unknown, denied] = await Promise.all([1, 2, 3].map(() => site({ "/": page("text/plain", "there") })));
  const first = await site({ "/a": redirect(allowed.url), "/u": redirect(unknown.url), "/d": redirect(denied.url) });
  const permissions = {
    allow: [`fetch_url(${first.host})`, `fetch_url(${allowed.host})`],
    deny: [`fetch_url(localhost:${denied.port})`],
  };
  const results = await fetched(
    ["/a", "/u", "/d"].map((path) => first.url + path),
    { config: { permissions } },
  );
  expect(results[0]).toBe(`[Redirected to ${allowed.url}/]\nthere`);
  expect(results[1]).toContain(`${unknown.url}/, which was not fetched. Call fetch_url`);
  expect(results[2]).toContain("forbids it");
  expect([...unknown.requests, ...denied.requests]).toHaveLength(0);
});

test("one approval covers redirects within the host, and no cookie or key is sent", async () => {
  const { port, requests } = await site({ "/": redirect("/b"), "/b": page("text/plain", "there") });
  const box = await sandbox({
    script: [{ calls: [{ name: "fetch_url", args: { url: `http://localhost:${port}` } }] }],
  });
  expect((await box.ask("go")).code).toBe(3);
  expect(requests).toHaveLength(0);
  await box.run(["approve"]);
  expect(box.requests.at(-1).results[0]).toContain("there");
  expect(Object.keys(requests[1].headers).sort().join(" ")).toBe("accept accept-encoding connection host user-agent");
});

test("a policy judges a redirect within the host", async () => {
  const { url, requests } = await site({ "/": redirect("/admin") });
  const policy = 'export default { policy: (call) => (call.arguments.url.endsWith("admin") ? "deny" : "allow") };';
  const settings = { flags: ["--yes"], files: { "../agent/p.mjs": policy }, config: { extensions: ["p.mjs"] } };
  expect((await fetched([url], settings))[0]).toContain("A policy says so");
  expect(requests).toHaveLength(1);
});

test("a URL with a secret or a password is not sent", async () => {
  const { url, host, requests } = await site({});
  const results = await fetched([`${url}/?k=${KEY}`, `${url}/${KEY.replace("s", "%73")}`, `http://a:b@${host}/`]);
  for (const result of results) expect(result).toContain("never sent");
  expect(requests).toHaveLength(0);
});

test("a rule written as a URL is an error that gives the host", async () => {
  const box = await sandbox({ config: { permissions: { deny: ["fetch_url(https://a.test/docs/*)"] } } });
  expect((await box.ask("go")).stderr).toContain('Write "fetch_url(a.test)"');
});

const verdict = (kind, rule, url) =>
  judgeUrl("fetch_url", url, { allow: [], ask: [], deny: [], [kind]: [parseRule(rule)] });

test.each([
  ["A.test", "https://a.TEST.:8443/"],
  ["*.bücher.test", "http://x.y.xn--bcher-kva.test"],
  ["a.test:443", "https://a.test"],
  ["10.0.0.1", "http://0xa000001"],
  ["10.0.0.1", "http://[::ffff:10.0.0.1]"],
  ["localhost:3000", "http://[::1]:3000"],
])("denying %s forbids %s", (host, url) => {
  expect(verdict("deny", `fetch_url(${host})`, url).reason).toContain("forbids");
});

test.each([
  ["fetch_url(*.a.test)", "https://b.test/x.a.test", "b.test"],
  ["fetch_url(a.test)", "https://A.test.b.test.:443", "a.test.b.test"],
  ["fetch_url(localhost:3000)", "http://localhost:3001", "localhost:3001"],
  ["external(git*)", "https://git.test", "git.test"],
])("allowing %s still asks for %s, and offers its host", (rule, url, host) => {
  expect(verdict("allow", rule, url)).toMatchObject({ decision: "ask", rules: [`fetch_url(${host})`] });
});

test("private addresses are told from public ones", () => {
  const inside = "0.0.0.0 10.1.2.3 100.100.100.200 127.0.0.2 169.254.169.254 172.31.0.1 192.168.1.1 :: ::1 fe80::1%lo";
  const wrapped = "fd00:ec2::254 ::ffff:10.0.0.1 ::ffff:a9fe:a9fe 64:ff9b::a00:1";
  expect(`${inside} ${wrapped}`.split(" ").filter((address) => !isPrivate(address))).toEqual([]);
  expect(["172.32.0.1", "203.0.113.1", "2001:db8::1", "64:ff9b::cb00:7101"].filter(isPrivate)).toEqual([]);
});

test.each([false, true])("a name that resolves to a private address is refused (proxy: %s)", async (hasProxy) => {
  const { url, port, requests } = await site({});
  const env = hasProxy ? { HTTP_PROXY: url } : {};
  await expect(fetchHere(`http://a.test:${port}/`, { env })).rejects.toThrow("private address 127.0.0.1");
  expect(requests).toHaveLength(0);
});

test("the proxy is used for a name that only it can look up", async () => {
  const proxy = await site({ "http://a.test/": page("text/plain", "by proxy") });
  const lookup = () => Promise.reject(Object.assign(new Error("unknown"), { code: "ENOTFOUND" }));
  expect(await fetchHere("http://a.test/", { env: { HTTP_PROXY: proxy.url }, lookup })).toBe("by proxy");
});

test("a body that never ends meets the time limit", async () => {
  const { url } = await site({ "/": (response) => response.write("a") });
  await expect(fetchHere(url, { timeoutMs: 200 })).rejects.toThrow("more than 0.2 seconds");
});

test("a server that dies of the request is not said to have refused it", async () => {
  const dying = ({ socket }) => {
    socket.server.close();
    socket.destroy();
  };
  expect(await resultOf(dying)).toMatch(/other side closed/);
});

/** Stands in for the system's lookup, so that no query leaves the machine. Only two made-up names have an address. */
const LOOKUP_STUB = `const dns = require("node:dns");
const lookup = async (name) => {
  if (["127.0.0.1", "proxy.test", "inside.test"].includes(name)) return [{ address: "127.0.0.1", family: 4 }];
  throw Object.assign(new Error("unknown name"), { code: "ENOTFOUND" });
};
dns.promises.lookup = lookup;
dns.lookup = (name, options, done) =>
  lookup(name).then((found) => (options.all ? done(null, found) : done(null, "127.0.0.1", 4)), done);`;

/** An HTTPS site whose certificate has this name, and a function that gives what the model is told of a URL. */
async function secureSite(name, routes) {
  const box = await sandbox({ files: { "lookup.cjs": LOOKUP_STUB } });
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout k.pem -out c.pem -subj /CN=site -addext subjectAltName=${name}`;
  execFileSync("openssl", args.split(" "), { cwd: box.work, stdio: "ignore", env: box.env });
  async function fetch(url, env = {}) {
    box.server.script = [{ calls: [{ name: "fetch_url", args: { url } }] }, "done"];
    const usual = { NODE_OPTIONS: `-r ${box.path("lookup.cjs")}`, NODE_EXTRA_CA_CERTS: box.path("c.pem") };
    await box.run(["ask", "--yes", "--no-history", "go"], { env: { ...usual, ...env } });
    return box.requests.at(-1).last.text;
  }
  return { fetch, ...(await site(routes, { key: box.read("k.pem"), cert: box.read("c.pem") })) };
}

/** A proxy that leads every tunnel to this port. It wants the password "word". */
async function tunnelTo(port) {
  const tunnels = [];
  const server = createServer().on("connect", ({ url, headers }, socket) => {
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== `Basic ${btoa("user:word")}`)
      return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const address = `proxy.test:${await listening(server)}`;
  return { tunnels, address, env: { HTTPS_PROXY: `http://user:word@${address}` } };
}

test("HTTPS works with a private CA, and a certificate that is not trusted gets its remedy", async () => {
  const { url, fetch, requests } = await secureSite("IP:127.0.0.1", { "/": page("text/plain", "sealed") });
  expect(await fetch(url, { NODE_EXTRA_CA_CERTS: "" })).toMatch(/self.signed certificate.*NODE_EXTRA_CA_CERTS/);
  expect(requests).toHaveLength(0);
  expect(await fetch(url)).toBe("sealed");
});

test("HTTPS goes through a proxy on the private network, whose password the site never sees", async () => {
  const routes = { "/": redirect("/b"), "/b": page("text/plain", "tunnelled") };
  const { port, fetch, requests } = await secureSite("DNS:site.test", routes);
  const { tunnels, env } = await tunnelTo(port);
  expect(await fetch("https://site.test/", env)).toBe("[Redirected to https://site.test/b]\ntunnelled");
  expect([...new Set(tunnels)]).toEqual(["site.test:443"]);
  expect(requests[0].headers).not.toHaveProperty("proxy-authorization");
});

test("through a proxy, a wrong certificate, a private name and a refused tunnel each say so", async () => {
  const { port, fetch, requests } = await secureSite("DNS:site.test", {});
  const { tunnels, address, env } = await tunnelTo(port);
  expect(await fetch("https://other.test/", env)).toContain("does not match certificate");
  expect(await fetch("https://inside.test/", env)).toContain("private address 127.0.0.1");
  expect(await fetch("https://site.test/", { HTTPS_PROXY: address })).toMatch(/proxy.*407/i);
  expect(tunnels).toEqual(["other.test:443"]);
  expect(requests).toHaveLength(0);
});
