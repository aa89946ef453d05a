// The settings dialog. A key goes in, and never comes back out.
import { app } from "../../scripts/app.js";
import { button, dialog, field, make } from "./shared/dom.js";
import { ask } from "./shared/host.js";
import { t } from "./shared/strings.js";

const WIRE_FORMATS = ["openai-compatible", "ollama", "lm-studio", "openai", "azure", "anthropic"];

function menu(label, choices) {
  return Object.assign(make("select", ...choices.map((choice) => new Option(choice))), {
    ariaLabel: t(label),
  });
}

// Not a password field, which a browser would offer to store.
const secret = () => field("input.secret", "Paste the key", { autocomplete: "off" });

class Section {
  status = make(".status");
  rows = make("");

  constructor(title, about, name, settings) {
    Object.assign(this, { name, settings });
    this.element = make("section", make("h3", title), make(".note", about), this.rows, this.status);
  }

  async change(entry, value) {
    Object.assign(this.settings, await ask("settings/change", { field: this.name, entry, value }));
    if (this.name === "providers") app.refreshComboInNodes();
    this.draw();
  }

  row(text, ...buttons) {
    return make(".bar", make(".entry-name", text), ...buttons);
  }

  removing(entry) {
    return button("Remove", () => this.change(entry, null), this.status);
  }

  testing(target) {
    return button(
      "Test",
      () => ask("settings/test", target).then(() => this.status.append(t("It works."))),
      this.status,
    );
  }

  adding(fields, entry, value = () => true) {
    return make(
      ".bar",
      ...fields,
      button("Add", () => this.change(entry(), value()), this.status),
    );
  }

  drawnBy(rowsOf) {
    this.draw = () => this.rows.replaceChildren(...rowsOf(this, this.settings[this.name]));
    this.draw();
    return this.element;
  }
}

function modelKeys(section, servers) {
  const { addresses, key_variables: variables } = section.settings;
  const hosted = Object.keys(addresses).filter((name) => !addresses[name].startsWith("http://127."));
  const provider = menu("Provider", [...hosted.filter((name) => addresses[name]), t("Another server")]);
  const address = field("input", "Server address");
  const key = secret();
  const fill = () => (address.value = addresses[provider.value] ?? "");
  provider.addEventListener("change", fill);
  fill();
  return [
    ...servers.map((server) => section.row(server, section.testing({ server }), section.removing(server))),
    ...Object.entries(variables).map(([name, variable]) =>
      section.row(`${name}: ${variable}`, section.testing({ provider: name })),
    ),
    section.adding(
      [provider, address, key],
      () => address.value,
      () => key.value,
    ),
  ];
}

function toolKeys(section, servers) {
  const [address, key] = [field("input", "Server address"), secret()];
  const rows = servers.map((server) => section.row(server, section.removing(server)));
  return [
    ...rows,
    section.adding(
      [address, key],
      () => address.value,
      () => key.value,
    ),
  ];
}

function providers(section, own) {
  const [name, like, address] = [
    field("input", "Name"),
    menu("Provider", WIRE_FORMATS),
    field("input", "Server address"),
  ];
  const rows = Object.entries(own).map(([entry, { url }]) =>
    section.row(`${entry}: ${url}`, section.removing(entry)),
  );
  return [
    ...rows,
    section.adding(
      [name, like, address],
      () => name.value,
      () => ({ like: like.value, url: address.value }),
    ),
  ];
}

const listOf = (label) => (section, entries) => {
  const box = field("input", label);
  return [
    ...entries.map((entry) => section.row(entry, section.removing(entry))),
    section.adding([box], () => box.value),
  ];
};

function oneAddress(section, value) {
  const box = field("input", "Server address", { value });
  const save = () => section.change(box.value).then(() => section.status.append(t("Saved.")));
  return [make(".bar", box, button("Save", save, section.status))];
}

async function open() {
  const element = dialog(t("ToolLoop settings"));
  try {
    const settings = await ask("settings");
    const sections = [
      [
        "keys",
        t("Model keys"),
        t("A key is sent only to its own server, and is never saved in a workflow."),
        modelKeys,
      ],
      [
        "allowed_servers",
        t("Allowed servers"),
        t("Workflows may send chats here, as well as to this machine and the presets."),
        listOf("Server address"),
      ],
      [
        "allowed_folders",
        t("Allowed folders"),
        t("Workflows may use these, as well as ComfyUI's input and output folders."),
        listOf("Full path"),
      ],
      ["providers", t("Your own providers"), t("Each becomes a choice on API Model."), providers],
      [
        "tool_keys",
        t("Tool keys"),
        t("For HTTP Tool, and for Brave Search at https://api.search.brave.com."),
        toolKeys,
      ],
      [
        "private_addresses",
        t("Private addresses"),
        t("Web tools may reach these. A fake-IP proxy needs 198.18.0.0/15."),
        listOf("Server address or network"),
      ],
      [
        "searxng_url",
        t("SearXNG"),
        t("Your server for Search Tool. Its JSON format must be on."),
        oneAddress,
      ],
      ["web_proxy", t("Web proxy"), t("For the web tools. Models use the system's proxy."), oneAddress],
    ];
    element.append(
      ...sections.map(([name, title, about, rowsOf]) =>
        new Section(title, about, name, settings).drawnBy(rowsOf),
      ),
      make(
        "section",
        make("h3", t("MCP servers")),
        make(".note", t("They start programs, so only this file can name them:")),
        settings.mcp_file,
      ),
    );
  } catch (error) {
    element.append(make(".failed", error.message));
  }
}

app.registerExtension({
  name: "ToolLoop.settings",
  commands: [{ id: "ToolLoop.Settings", label: "ToolLoop settings", icon: "pi pi-cog", function: open }],
  menuCommands: [{ path: ["Edit"], commands: ["ToolLoop.Settings"] }],
  settings: [
    {
      id: "ToolLoop.Settings.Open",
      name: "Keys, servers and folders",
      type: () => make(".ui", button("ToolLoop settings", open)),
      defaultValue: null,
    },
  ],
});
