import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { describeWith } from "./programs";

export const describeWithChromium = describeWith(
  "Chromium",
  ["chromium", "--version"],
  "apt-get install chromium",
);

let browser: Promise<Browser> | undefined;

afterAll(async () => (await browser)?.close());

function launch(): Promise<Browser> {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  // Playwright itself turns off the browser's background traffic.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens a file with no network. `troubles` collects the errors of its scripts, and all else that it asks for. */
export async function openPage(path: string) {
  const page = await (await (browser ??= launch())).newPage({ offline: true });
  const url = pathToFileURL(path).href;
  const troubles: string[] = [];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  await page.goto(url);
  const text = (selector: string): Promise<string> => page.locator(selector).innerText();
  /** Each row as an object, by the table's headings. */
  const rows = async (id: string): Promise<Record<string, string>[]> => {
    const [headings, ...cells] = await page
      .locator(`#${id} tr`)
      .evaluateAll((list) => list.map((row) => [...row.children].map((cell) => cell.textContent.trim())));
    return cells.map((row) => Object.fromEntries(row.map((cell, at) => [headings[at], cell])));
  };
  return { page, troubles, text, rows };
}
