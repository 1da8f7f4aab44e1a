// One resource and its diff, in a dialog.

/** More changes than this wait behind a button. */
const FIRST_CHANGES = 500;

const REMARKS = new Map([
  ["reordered", "reordered"],
  ["reformatted", "same content, reformatted"],
  ["sensitivity", "only the sensitive mark changes"],
  ["invisible", "no difference shows, as with a write-only value"],
]);

/** @param {Row} row */
function openDetail({ entry, attribute: chosen }) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("detail"));
  const rank = (/** @type {Attribute} */ it) => (it.forces ? 0 : it.change === "unknown" ? 2 : 1);
  const attributes = [...entry.attributes].sort((a, b) => rank(a) - rank(b));
  const draw = (/** @type {Attribute} */ attribute) => drawAttribute(attribute, attribute === chosen);
  const first = attributes.filter((attribute, place) => place < FIRST_CHANGES || attribute === chosen);
  const changes = fill(make("div", "changes"), first.map(draw));
  const more = button({ class: "button" }, () => {
    fill(changes, attributes.map(draw));
    more.remove();
  }, `Show all ${number(attributes.length)}`);
  const facts = terms([
    ["Name", plain(entry.name)],
    ["Group", plain(entry.group)],
    ["Location", plain(entry.location)],
    ["Stack", overview.stacks.length > 1 ? entry.stack : ""],
    ["ID", plain(entry.id)],
    ...entry.extras,
  ]);
  const why = entry.why || (entry.section === "drift" ? "changed outside Terraform" : "");

  dialog.replaceChildren(make("div", "sheet",
    make("div", "top",
      badge(entry.action),
      make("h2", { id: "detail-address" }, ...drawAddress({ entry })),
      button({ class: "button" }, () => dialog.close(), "Close")),
    make("div", "body",
      why !== "" && make("p", `notice ${toneOf(entry.action)}`, `${capitalized(why)}.`),
      facts.length > 0 && make("dl", {}, ...facts),
      make("h3", {}, `${attributes.length ? number(attributes.length) : "No"} attribute change${attributes.length === 1 ? "" : "s"}`),
      attributes.length > 0 && changes,
      first.length < attributes.length && more)));
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.showModal();
  dialog.scrollTop = 0;
  dialog.querySelector(".chosen")?.scrollIntoView({ block: "center" });
}

/**
 * @param {Attribute} attribute
 * @param {boolean} isChosen
 */
function drawAttribute({ path, change, before, after, forces, extras, diff }, isChosen) {
  const sides = [
    ...(before === null && change !== "blank" ? [] : [["-", spelled(before)]]),
    ...(after === null && change !== "blank" ? [] : [["+", spelled(after)]]),
  ];
  const lines = (diff.length > 0 ? diff : sides).map(([sign, text]) => {
    const tone = sign === "⋮" || isStandIn(text) ? "faint" : sign === "-" ? "red" : sign === "+" ? "green" : "";
    return make("div", { class: tone, "data-sign": sign }, text || " ");
  });
  const remarks = [REMARKS.get(change), ...extras.map(([name, value]) => `${name}: ${value}`)];
  const name = make("div", "name",
    fill(make("code", {}), path.split(/(?=[.[{])/).flatMap((step) => [make("wbr", {}), new Text(visible(step))])),
    forces && make("span", "badge magenta", "forces replacement"),
    ...remarks.map((remark) => remark !== undefined && make("span", "badge grey", remark)));
  const style = `change${diff.length > 0 ? " wide" : ""}${isChosen ? " chosen" : ""}`;
  return make("div", style, name, fill(make("div", "lines mono"), lines));
}
