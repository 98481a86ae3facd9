// Every page works without this script. It adds copying, live regions and counts.

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.parentElement.querySelector("code").textContent);
  const label = button.querySelector("span");
  label.textContent = "Copied";
  setTimeout(() => label.replaceChildren("Copy"), 2000);
});

document.querySelector("[aria-invalid]")?.focus();
