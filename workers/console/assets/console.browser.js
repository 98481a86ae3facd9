// Pages and forms work without this script. It adds copying, live regions and the grant editor's conveniences.

const REFRESH_MS = 5000;

document.querySelector("[aria-invalid]")?.focus();

// A page that shows a secret once answers a post. With another address, reloading it does not post again.
const { address } = document.querySelector("[data-address]")?.dataset ?? {};
if (address) history.replaceState(null, "", address);

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(button.parentElement.querySelector("code").textContent);
  } catch {
    return;
  }
  label.textContent = "Copied";
  setTimeout(() => label.replaceChildren("Copy"), 2000);
});

// Where a browser allows no copying without a click of the user's own, the button is still there.
document.querySelector("[data-copy-at-once] [data-copy]")?.click();

/** Posts to `url`, and takes the live regions from the page that comes back, except where the keyboard is. */
async function refresh(url) {
  const response = await fetch(url, { method: "POST" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region) && !region.contains(document.activeElement))
      region.replaceWith(fresh);
  }
}

/** Refreshes for as long as a region asks for it. One that is `eager` expects news soon after the page has loaded. */
async function keepFresh() {
  const { refresh: url, eager } = document.querySelector("[data-refresh]")?.dataset ?? {};
  if (!url) return;
  // A failed refresh leaves the page as it is until the next one.
  if (!document.hidden) await refresh(url).catch(() => {});
  setTimeout(keepFresh, eager ? Math.min(REFRESH_MS, 250 + performance.now() / 4) : REFRESH_MS);
}

keepFresh();

/** Keeps a server's boxes consistent after one has changed: a group's box and its tools follow each other. */
function settleGrant(grant, changed) {
  const tools = [...grant.querySelectorAll("[data-group]")];
  const toolsOf = (box) =>
    tools.filter(({ dataset }) => box.dataset.covers.split(" ").includes(dataset.group));
  if (changed?.dataset.covers) for (const tool of toolsOf(changed)) tool.checked = changed.checked;
  for (const box of grant.querySelectorAll("[data-covers]")) {
    const covered = toolsOf(box);
    if (box === changed || covered.length === 0) continue;
    const all = covered.every(({ checked }) => checked);
    // Ticking every tool of a server that only reads must not hand over the writing tools that it may add.
    const filled = box.dataset.covers.split(" ").at(-1);
    box.checked = all && (box.checked || covered.some(({ dataset }) => dataset.group === filled));
    box.indeterminate = !box.checked && covered.some(({ checked }) => checked);
  }
  grant.querySelector("[data-count]")?.replaceChildren(tools.filter(({ checked }) => checked).length);
}

for (const grant of document.querySelectorAll(".grant")) {
  settleGrant(grant);
  grant.addEventListener("change", ({ target }) => settleGrant(grant, target));
}
