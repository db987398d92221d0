// Runs within the HTML trace, uses it as a person would, and leaves lines of `@name=value` in it.

function probe(scenario) {
  const errors = [];
  addEventListener("error", (event) => errors.push(event.message ?? "a resource failed"), true);
  addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
  addEventListener("load", () => {
    const facts = {};
    // The wait lets late errors and fetches show.
    const finish = () => setTimeout(() => {
      facts.errors = errors.join("; ") || "none";
      facts.fetched = performance.getEntriesByType("resource").length +
        document.querySelectorAll("[src], [href]").length;
      document.body.textContent =
        Object.entries(facts).map(([name, value]) => `\n@${name}=${value}\n`).join("");
    }, 500);
    (async () => scenario(facts))().catch((error) => errors.push(error.stack)).then(finish);
  });
}

function useThePage(facts) {
  const canvas = byId("timeline");
  const view = () => {
    timeline.paint();
    mesh.draw(timeline.begin, timeline.end);
    const [start] = run.roundStarts;
    return `${Math.round(timeline.begin - start)} ${Math.round(timeline.end - start)}`;
  };
  const over = (name) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    const row = timeline.rows.findIndex((each) => each.name === name);
    return { clientX: left + (LABEL_WIDTH + width) / 2,
             clientY: top + AXIS_HEIGHT + (row + 0.5) * ROW_HEIGHT - byId("scroller").scrollTop };
  };

  facts.bottleneck = byId("bottleneck").textContent;
  facts.links = document.querySelectorAll("#mesh path").length;
  facts.banks = byId("banks").textContent.replaceAll("\n", " ");
  const { data } = canvas.getContext("2d").getImageData(LABEL_WIDTH, 0, 500, canvas.height);
  facts.colours = new Set(new Uint32Array(data.buffer)).size;
  facts.whole = view();
  document.querySelector(".hazard").click();
  facts.hazard = view();
  canvas.dispatchEvent(new PointerEvent("pointermove", over("sequencer")));
  facts.tip = byId("tip").textContent.replaceAll("\n", " ");
  byId("zoom-in").click();
  facts.zoomed = view();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  facts.panned = view();
  const before = timeline.end - timeline.begin;
  canvas.dispatchEvent(new WheelEvent("wheel", { ...over("state"), deltaY: -120 }));
  facts.wheel = timeline.end - timeline.begin < before ? "nearer" : "no nearer";
  byId("unfold").click();
  byId("zoom-all").click();
  facts.reset = view();
}

function exploreTheBanks(facts) {
  const tipAt = (selector, x, y) => {
    const { left, top, width, height } = document.querySelector(selector).getBoundingClientRect();
    byId("banks").dispatchEvent(
      new PointerEvent("pointermove", { clientX: left + x * width, clientY: top + y * height }));
    return byId("tip").textContent.replaceAll("\n", " ");
  };
  const width = () => document.querySelector("#banks svg").getBoundingClientRect().width;
  facts.entry = tipAt("#banks .panel", 0.25, 0.002);
  facts.ram = tipAt("#banks .ram", 0.25, 0.5);
  const before = width();
  byId("banks-in").click();
  facts.zoom = Math.round(width() / before);
  facts.zoomed = tipAt("#banks .panel", 0.25, 0.002);
}

function readTheText(facts) {
  const hex = ({ textContent }) => [...new TextEncoder().encode(textContent)]
    .map((byte) => byte.toString(16).padStart(2, "0")).join("");
  document.querySelector(".hazard").click();
  timeline.paint();
  facts.source = hex(byId("source"));
  facts.message = hex(document.querySelector(".hazard pre"));
  facts.instructions = run.trackOf("cluster (1,1)", "sequencer").slices.length;
  facts.notice = byId("notice").textContent;
}

function readTheVerdict(facts) {
  facts.verdict = `${byId("outcome").textContent} ${byId("outcome").className}`;
  facts.cause = byId("cause").textContent;
  facts.hazards = byId("hazard-count").textContent;
  document.querySelector(".hazard")?.click();
  facts.mesh = `${byId("mesh-choice").value}, ${run.groups.at(-1)?.name}`;
  facts.failing = document.querySelectorAll(".hazard .bad").length;
}

function lookClosely(facts) {
  const buttons = [...document.querySelectorAll(".hazard")];
  const show = (first, end) => {
    timeline.show(run.roundStarts[0] + first, run.roundStarts[0] + end);
    mesh.draw(timeline.begin, timeline.end);
    return [...document.querySelectorAll("#mesh path title")].map(({ textContent }) => textContent)
      .find((text) => text.startsWith("router (1,1) to cluster (1,1)")).split("\n")[0];
  };
  facts.load = show(100, 200);
  buttons[run.report.hazards.findIndex(({ router }) => router)].click();
  facts.unfolded = run.groups.filter(({ name, unfolded }) => unfolded && name.startsWith("router"))
    .length;
}

function lookThroughAFilter(facts) {
  facts.notice = byId("notice").textContent;
  facts.banks = byId("banks").textContent.replaceAll("\n", " ");
  const track = run.trackOf("cluster (1,1)", "sequencer");
  facts.tip = timeline.describe({ tracks: [track] }, track.slices[0].begin).join(" ");
  document.querySelector(".hazard").click();
  const panels = document.querySelector("#banks .unit");
  const x = byId("bank-cursor").getAttribute("x1") - panels.getAttribute("x");
  facts.marked = Math.floor(x / panels.getAttribute("width") * run.bankLength);
}

async function visitARegion(facts) {
  const rows = () => [...document.querySelectorAll("#regions tr:has(td)")];
  const names = () => rows().map((row) => row.querySelectorAll("button")[1].textContent).join();
  const words = () => run.trackOf("vector core (1,0)", "kernel").slices.map(({ category }) => category);
  facts.regions = names();
  facts.busiest = byId("busiest").firstChild.textContent;
  facts.advice = byId("advice").querySelector("b").textContent;
  rows()[1].querySelector(".fold").click();
  facts.unfolded = names();
  facts.far = [...new Set(words())].join();
  rows()[2].click();
  facts.view = byId("view").textContent;
  timeline.show(timeline.end - 2000, timeline.end);
  await timeline.sharpen();
  const { name, category } = run.trackOf("vector core (2,4)", "kernel").slices.at(-1);
  facts.near = `${name} ${category}`;
}
