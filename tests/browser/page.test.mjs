// The HTML report in headless Chromium. `.ci/run` runs it; SCREENSHOTS names a folder for pictures.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const folder = mkdtempSync(join(tmpdir(), "page-"));
writeFileSync(
  join(folder, "app.py"),
  `def record(bids: list[int], new: list[int]):
    """<img src=x onerror="document.title='hacked'">"""
    bids += new
    return bids
`,
);
const run = (line) => spawnSync(process.env.REDUCER_LAB, [...line.split(" "), "--report-dir", "."], { cwd: folder });
assert.equal(run("check app.py:record merge_orders dedup_ids add_messages append max").status, 1);
assert.equal(run("fuzz --graphs 100 --commit-order finish").status, 1);

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function open(name, options = {}) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1100, height: 800 }, ...options });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`file://${folder}/${name}.html`);
  assert.equal(requests.length, 1);
  return page;
}

async function picture(page, name, fullPage = true) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });
}

test("a cell opens its witness by keyboard, with the difference marked", async () => {
  const page = await open("check");
  await picture(page, "check");
  await page.locator("tr", { hasText: "merge_orders" }).locator("td > button").first().focus();
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  assert.match(await page.locator(":popover-open h3").innerText(), /commutativity: violated/);
  assert.deepEqual(await page.locator(":popover-open mark").allInnerTexts(), ["1", "0"]);
  await picture(page, "witness", false);
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":popover-open").count(), 0);
});

test("source is shown as text", async () => {
  const page = await open("check");
  assert.match(await page.locator("article pre").first().innerText(), /<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
});

test("the page follows the colour scheme", async () => {
  const background = async (colorScheme) =>
    (await open("check", { colorScheme })).evaluate("getComputedStyle(document.body).backgroundColor");
  assert.deepEqual([await background("light"), await background("dark")], ["rgb(255, 255, 255)", "rgb(19, 23, 29)"]);
});

test("nothing overflows a narrow screen", async () => {
  for (const name of ["check", "fuzz"]) {
    const page = await open(name, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
    await picture(page, `${name}-narrow`);
  }
});

test("two schedules stand side by side, and finish in different orders", async () => {
  const page = await open("fuzz");
  await picture(page, "fuzz");
  const [left, right] = await page.locator("article.error .schedules section").all();
  assert.equal((await left.boundingBox()).y, (await right.boundingBox()).y);
  assert.deepEqual(await left.locator(".bar").allInnerTexts(), ["1", "2"]);
  assert.deepEqual(await right.locator(".bar").allInnerTexts(), ["2", "1"]);
});
