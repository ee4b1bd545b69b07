// Real jobs with planted causes, whose pages a real browser opens.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { page as wholePage } from "../../simulator/report/page";
import { timelineSection } from "../../simulator/report/timeline-page";
import { describeWithChromium, openPage } from "../support/browser";
import { inFullRun, slowTest } from "../support/depth";
import { program, rankwire, scratchFolder } from "../support/launch";
import { CONTENDED_LOCK, FLOOD, IMBALANCE, lineOf, STALL, startProfiled, SWEEP } from "./planted";

async function profiled(size: number, source: string, flags: string[] = []) {
  const job = startProfiled(size, source, { flags });
  const { code, stderr } = await job.finished;
  expect({ code, stderr }).toMatchObject({ code: 0 });
  const opened = await openPage(job.report);
  const finding = await opened.text("#finding");
  expect(stderr).toBe(`rankwire: wrote report.html. ${finding}\n`);
  return { ...opened, finding, folder: job.folder };
}

async function showsImbalance(flags: string[]): Promise<void> {
  const { finding, rows, page, text, troubles, folder } = await profiled(2, IMBALANCE, [
    ...flags,
    ...["--cpu-profiles", "cpu"],
  ]);
  const [site, refine] = [lineOf(IMBALANCE, "allreduce"), lineOf(IMBALANCE, "function refine")];
  expect(finding).toMatch(
    new RegExp(
      `^The others wait for rank 1 in allreduce at ${site}: .* in refine \\(${refine}\\)\\. Perfect`,
    ),
  );
  expect((await rows("ranks"))[0]).toMatchObject({ Rank: "0", "Waits mostly for": "rank 1" });
  const sites = await rows("sites");
  expect(sites[0]).toMatchObject({ Call: expect.stringMatching(site), Calls: "20", "Mostly for": "rank 1" });
  expect(sites).toContainEqual(
    expect.objectContaining({ Call: expect.stringMatching(lineOf(IMBALANCE, "world.send")), Data: "3 MiB" }),
  );
  expect((await rows("functions")).find(({ Rank }) => Rank === "1").Function).toMatch(new RegExp(refine));

  // Ten numbers go each way, and the array goes one way.
  await page.locator("#map").hover({ position: { x: 100, y: 50 } });
  expect(await text("#pair")).toBe(`rank 0 to rank 1: ${(3 * 2 ** 20 + 80).toLocaleString("en")} B`);
  await page.locator("#map").hover({ position: { x: 50, y: 100 } });
  expect(await text("#pair")).toBe("rank 1 to rank 0: 80 B");
  expect(await text("#legend")).toMatch(/compute[^]*waiting|waiting[^]*compute/);
  expect(troubles).toEqual([]);

  const { nodes, samples } = JSON.parse(readFileSync(join(folder, "cpu", "rank-1.cpuprofile"), "utf8"));
  const sampled = nodes.filter(({ id }) => samples.includes(id)).map(({ callFrame }) => callFrame);
  expect(
    sampled.map(({ functionName, url, lineNumber }) => `${functionName} ${url}:${lineNumber + 1}`),
  ).toContainEqual(expect.stringMatching(`^refine file:.*/${refine}$`));
}

describeWithChromium("the page of --profile", () => {
  test("names the rank, the line and the function of an imbalance", () => showsImbalance([]));

  inFullRun(() => test("does the same for threads", () => showsImbalance(["--ranks-per-process", "2"])));

  slowTest("names one stall, and not the rank that was often a little late", async () => {
    const { finding, page, text, troubles } = await profiled(3, STALL);
    const site = lineOf(STALL, "allreduce");
    expect(finding).toMatch(
      new RegExp(`^The others wait for rank 1 in allreduce at ${site}: it stalls once, .* in compact `),
    );
    const { seconds, spans } = JSON.parse(await page.locator("#data").textContent());
    const [, , start, end] = spans.find(([rank]) => rank === 0);
    const timeline = page.locator("canvas").first();
    const drawnWidth = (await timeline.boundingBox()).width - 172;
    await timeline.hover({ position: { x: 56 + (drawnWidth * (start + end)) / 2 / seconds, y: 36 } });
    expect(await text("#tip")).toMatch(new RegExp(`waiting, for rank 1 in allreduce at ${site}`));
    expect(troubles).toEqual([]);
  });

  slowTest("draws calls narrower than a pixel in proportion to their time", async () => {
    const drawn = Array.from({ length: 10_000 }, (_, step) => [
      { rank: 0, name: "compute", start: step, end: step + 0.25 },
      { rank: 0, name: "waiting", start: step + 0.25, end: step + 1 },
    ]).flat();
    const html = timelineSection(10_000, [{ computeSeconds: 2500, waitSeconds: 7500 }], drawn);
    const { page } = await openPage(
      join(scratchFolder({ "page.html": wholePage("", "", html) }), "page.html"),
    );
    // A stretch of the rank's row, which is 23 pixels high.
    const pixels = await page.evaluate<number[]>(
      '[...document.querySelector("canvas").getContext("2d").getImageData(200, 26, 400, 23).data]',
    );
    const redness = pixels.filter((_, at) => at % 4 === 0).reduce((sum, red) => sum + red) / (400 * 23);
    // The colour of computing has no red, and that of waiting has 213.
    expect(redness / 213).toBeCloseTo(0.75, 1);
  });

  slowTest("names a flood of tiny messages, and counts every one", async () => {
    const { finding, rows } = await profiled(2, FLOOD);
    expect(finding).toMatch(
      /^The job makes very many small calls: .* runs 30,000 times, with 8 B on average/,
    );
    expect(await rows("flows")).toContainEqual(
      expect.objectContaining({ From: "0", To: "1", Messages: "30,000" }),
    );
  });

  slowTest("names a contended lock, and the work that is done under it", async () => {
    const { finding } = await profiled(3, CONTENDED_LOCK);
    const site = lineOf(CONTENDED_LOCK, "window.lock");
    expect(finding).toMatch(new RegExp(`^A lock is contended: ranks wait in lock at ${site} .* in update `));
  });

  slowTest("shows a sweep's line in place of its messages", async () => {
    const { rows } = await profiled(2, SWEEP);
    const site = lineOf(SWEEP, "parallelMap(");
    const calls = (await rows("sites")).map(({ Call }) => Call).join("\n");
    expect(calls).toMatch(new RegExp(`^parallelMap's dealing at ${site}$`, "m"));
    expect(calls).toMatch(new RegExp(`^parallelMap at ${site}$`, "m"));
    expect(calls).not.toMatch(/send|recv/);
  });

  test("shows the names of files and functions as text", async () => {
    const name = "</script><img src=x onerror=alert(1)>&amp;";
    const file = "<img src=y>&lt;'\".ts";
    const source = program(`
      const work = { ${JSON.stringify(name)}(): void { for (const end = Date.now() + 300; Date.now() < end; ); } };
      Object.values(work)[0]();
      await world.barrier({ label: ${JSON.stringify(name)} });`);
    const cwd = scratchFolder({ [file]: source });
    expect(await rankwire(["run", "-n", "1", "--profile", "report.html", file], { cwd })).toMatchObject({
      code: 0,
    });
    const { page, text, rows, troubles } = await openPage(join(cwd, "report.html"));
    expect(await text("h1")).toBe(`Profile of ${file}`);
    expect(await text("#finding")).toContain(`${name} (${file}:2)`);
    expect((await rows("functions"))[0].Function).toBe(`${name} (${file}:2)`);
    expect((await rows("sites")).map(({ Call }) => Call)).toContain(`barrier at ${file}:4`);
    expect(await page.locator("img").count()).toBe(0);
    expect(troubles).toEqual([]);
  });
});
