// Loads an example, lays it out from left to right, and returns the workflow as the page saves it.
async ({ prompt, note, groups }) => {
  const [NARROW, WIDE, WIDEST, GAP, MARGIN, HEADING] = [250, 350, 3400, 56, 20, 90];
  const EXTRA_HEIGHT = { PreviewAny: 110, SaveImage: 200, PreviewImage: 240, LoadImage: 200 };
  const COLOURS = ["#3f789e", "#8a8", "#88a", "#b58b2a"];

  // The page carries previews and widgets over from the last example's node of the same id.
  await app.loadGraphData({ nodes: [], links: [], version: 0.4 });
  app.nodeOutputs = {};
  for (const { class_type, inputs } of Object.values(prompt)) {
    const declared = LiteGraph.registered_node_types[class_type].nodeData.input.optional ?? {};
    for (const [name, [, options]] of Object.entries(declared)) {
      if (options?.default !== undefined) inputs[name] ??= options.default;
    }
  }
  await app.loadApiJson(prompt, crypto.randomUUID());
  const graph = app.rootGraph;
  const wires = [];
  for (const [id, { class_type, inputs }] of Object.entries(prompt)) {
    const node = graph.getNodeById(id);
    for (const [name, value] of Object.entries(inputs)) {
      if (!Array.isArray(value)) continue;
      const covered = node.widgets?.find((widget) => widget.name === name);
      if (typeof covered?.value === "string") covered.value = "";
      if (class_type === "ToolLoop_PromptTemplate" && node.findInputSlot(name) < 0) node.addInput(name, "*");
      graph.getNodeById(value[0]).connect(value[1], node, node.findInputSlot(name));
      wires.push([value[0], id]);
    }
  }

  // Each node stands as far right as its readers allow, so that wires are short and run one way.
  function columnsOf(ids) {
    const readers = (id) => wires.filter(([from, to]) => from === id && ids.includes(to));
    const depth = (id) => Math.max(0, ...readers(id).map(([, to]) => depth(to) + 1));
    return Object.values(Object.groupBy(ids, depth)).toReversed();
  }

  function sizeOf(node) {
    const boxes = node.widgets?.filter((each) => each.type === "customtext" && !each.advanced) ?? [];
    const isWide = boxes.length || node.widgets?.some(({ value }) => String(value).length > 20);
    const lines = boxes.map(({ value }) => Math.min(8, String(value).length / 40 + 1));
    const extra = EXTRA_HEIGHT[node.type] ?? 12 * lines.reduce((sum, each) => sum + each, 0);
    return [isWide ? WIDE : Math.max(NARROW, node.computeSize()[0]), node.computeSize()[1] + extra];
  }

  let [left, top, right, bottom] = [0, 0, 0, 0];
  groups.forEach(([title, first], index) => {
    const ids = Object.keys(prompt).filter((id) => id >= first && id < (groups[index + 1]?.[1] ?? Infinity));
    const columns = columnsOf(ids).map((column) => column.map((id) => graph.getNodeById(id)));
    const widths = columns.map((nodes) => Math.max(...nodes.map((node) => sizeOf(node)[0])));
    if (left && widths.reduce((sum, width) => sum + width + GAP, left) > WIDEST)
      [left, top] = [0, bottom + GAP];
    let [x, height] = [left + MARGIN, 0];
    for (const [position, nodes] of columns.entries()) {
      // Staggered, so that a wire which passes behind a node does not seem to end there.
      let [y, width] = [HEADING + 50 * (position % 2), widths[position]];
      for (const node of nodes) {
        node.setSize([width, sizeOf(node)[1]]);
        node.pos = [x, top + y];
        y += node.size[1] + GAP + 10;
      }
      [x, height] = [x + width + GAP, Math.max(height, y - GAP + MARGIN)];
    }
    const group = new LiteGraph.LGraphGroup(title);
    Object.assign(group, { color: COLOURS[index % COLOURS.length], pos: [left, top] });
    group.size = [x - GAP + MARGIN - left, height];
    graph.add(group);
    [left, right, bottom] = [x, Math.max(right, x), Math.max(bottom, top + height)];
  });

  const about = graph.add(LiteGraph.createNode("Note"));
  about.title = "Read me";
  about.widgets[0].value = note;
  about.setSize([900, 100]);
  about.pos = [0, -120];

  await new Promise((resolve) => setTimeout(resolve, 800)); // The page first fits the view by itself.
  const scale = Math.min(1, 1500 / right, 730 / (bottom + 160));
  Object.assign(app.canvas.ds, { scale, offset: [85 / scale, 110 / scale + 160] });
  app.canvas.setDirty(true, true);
  return (await app.graphToPrompt()).workflow;
};
