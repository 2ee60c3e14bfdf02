// What a job prints goes to Python with the place of its document or key in the current batch.

let lastPrinter = 0; // The place of the last document that printed.

function printerPosition() {
  if (stage !== "map") return currentCall.position;
  const { input } = currentCall;
  const at = documents.indexOf(input, lastPrinter);
  return (lastPrinter = at < 0 ? documents.indexOf(input) : at);
}

localServices.set("print", (text) => host("printFrom", text, stage, printerPosition()));
