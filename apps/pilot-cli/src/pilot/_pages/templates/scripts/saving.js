document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-file]")) return;
  const bytes = Uint8Array.from(atob(target.dataset.content), (letter) => letter.charCodeAt(0));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = target.dataset.file;
  link.click();
});
