// Loads an example, stacks its nodes in their columns, and returns the workflow as the page saves it.
async ({ prompt, note, columns }) => {
  const [WIDTH, GAP] = [380, 50];
  const EXTRA_HEIGHT = { PreviewAny: 60, SaveImage: 160, PreviewImage: 200, LoadImage: 200, Note: 110 };

  await app.loadApiJson(prompt, "example");
  const graph = app.rootGraph;
  for (const [id, { class_type, inputs }] of Object.entries(prompt)) {
    const node = graph.getNodeById(id);
    for (const [name, value] of Object.entries(inputs)) {
      if (!Array.isArray(value)) continue;
      if (class_type === "ToolLoop_PromptTemplate" && node.findInputSlot(name) < 0) node.addInput(name, "*");
      graph.getNodeById(value[0]).connect(value[1], node, node.findInputSlot(name));
    }
  }
  const about = graph.add(LiteGraph.createNode("Note"));
  about.title = "Read me";
  about.widgets[0].value = note;
  columns[0].unshift(about.id);
  columns.forEach((column, index) => {
    let top = 0;
    for (const node of column.map((id) => graph.getNodeById(id))) {
      const textBoxes = node.widgets?.filter((each) => each.type === "customtext" && !each.advanced) ?? [];
      node.setSize([WIDTH, node.computeSize()[1] + (EXTRA_HEIGHT[node.type] ?? 20 * textBoxes.length)]);
      node.pos = [index * (WIDTH + GAP), top];
      top += node.size[1] + GAP;
    }
  });
  const height = Math.max(...graph.nodes.map((node) => node.pos[1] + node.size[1]));
  const scale = Math.min(1, 1480 / (columns.length * (WIDTH + GAP)), 690 / height);
  Object.assign(app.canvas.ds, { scale, offset: [90 / scale, 110 / scale] });
  app.canvas.setDirty(true, true);
  return (await app.graphToPrompt()).workflow;
};
