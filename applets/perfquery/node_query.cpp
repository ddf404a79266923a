#include "applets/perfquery/node_query.h"

#include "base/json_writer.h"
#include "wire/field_text.h"

namespace ibx::applets::perfquery {
namespace {

struct Answer {
  const PmaAttribute* layout;
  PortNumber port;
  PmaData data;
};

// Printed even if a later request fails, since counters that have been reset cannot be read again.
struct Transcript {
  std::vector<Answer> answers;
  std::vector<PortNumber> ports_reset;
};

bool takes_port_lists(const PmaAttribute& attribute) {
  return &attribute == &pma::port_counters || &attribute == &pma::extended_counters;
}

bool has_counts(const PmaAttribute& attribute) {
  return std::any_of(attribute.fields.begin(), attribute.fields.end(),
                     [](const PmaField& field) { return field.role == PmaField::Role::count; });
}

Result<PortPlan> plan_ports(const Context& context, PmaClient& client, const NodeQuery& query) {
  IBX_TRY(check_selection(client, query.selection));
  if (takes_port_lists(*query.attribute)) return plan_selection(client, query.selection);
  const PortNumber first = query.selection.ports.front();
  if (query.selection.ports.size() > 1) {
    context.report(fmt::format("{} takes one port, so only port {} is used", query.attribute->name, first));
  }
  return PortPlan{{first}};
}

Result<> read_ports(PmaClient& client, const PmaAttribute& attribute, const PortPlan& plan, Transcript& transcript) {
  if (plan.add_up) {
    const PmaData sum = IBX_TRY(client.read_sum(attribute, plan.ports));
    transcript.answers.push_back({&attribute, all_ports, sum});
    return {};
  }
  for (const PortNumber port : plan.ports) {
    const PmaAttribute* layout = IBX_TRY(client.layout_of(attribute, port));
    const PmaData data = IBX_TRY(client.read(*layout, port));
    transcript.answers.push_back({layout, port, data});
  }
  return {};
}

Result<> carry_out(const Context& context, PmaClient& client, const NodeQuery& query, Transcript& transcript) {
  const PmaAttribute& attribute = *query.attribute;
  const PortPlan plan = IBX_TRY(plan_ports(context, client, query));
  if (&attribute == &pma::extended_counters && !client.capabilities().has_extended()) {
    context.report(fmt::format("LID {} does not claim to have extended counters", raw(client.agent().lid)));
  }
  if (query.sample_ticks) IBX_TRY(client.start_sample(plan.ports.front(), *query.sample_ticks));
  if (query.read || !has_counts(attribute)) IBX_TRY(read_ports(client, attribute, plan, transcript));
  if (!query.reset || !has_counts(attribute)) return {};
  if (query.reset_mask == 0U) {
    context.report("a mask of 0 resets nothing; leave the mask out to reset everything");
    return {};
  }
  for (const PortNumber port : plan.ports) {
    IBX_TRY(client.reset(attribute, port, query.reset_mask));
    transcript.ports_reset.push_back(port);
  }
  return {};
}

void print_answer(Output& out, const PmaClient& client, const Answer& answer) {
  const PmaCapabilities capabilities = client.capabilities();
  const std::string where = fmt::format("Lid {} port {}", raw(client.agent().lid), answer.port);
  if (answer.layout == &pma::port_counters) {
    out.print("# Port counters: {} (CapMask: 0x{:02X})\n", where, capabilities.mask());
  } else if (answer.layout == &pma::extended_counters) {
    out.print("# Port extended counters: {} (CapMask: 0x{:02X} CapMask2: 0x{:07X})\n", where, capabilities.mask(),
              capabilities.mask2());
  } else {
    out.print("# {}{}: {}\n", answer.layout->name, has_counts(*answer.layout) ? " counters" : "", where);
  }
  for (const PmaValue& value : shown_values(*answer.layout, answer.data, capabilities)) {
    dump_line(out, value.name, value.text);
  }
}

void write_answer(JsonWriter& json, const PmaClient& client, const Answer& answer) {
  const std::vector<PmaValue> values = shown_values(*answer.layout, answer.data, client.capabilities());
  const auto entry = json.object();
  json.member("lid", client.agent().lid);
  json.member("port", answer.port);
  json.member("attribute", pma::find(answer.layout->id)->name);
  for (const bool counts : {true, false}) {
    const auto group = json.key(counts ? "counters" : "fields").object();
    for (const PmaValue& value : values) {
      if (value.is_count != counts) continue;
      if (value.number) {
        json.member(value.name, *value.number);
      } else {
        json.member(value.name, value.text);
      }
    }
  }
  const auto saturated = json.key("saturated").array();
  for (const PmaValue& value : values) {
    if (value.saturated) json.value(value.name);
  }
}

void write_transcript(JsonWriter& json, const PmaClient& client, const Transcript& transcript,
                      const Result<>& outcome) {
  json.member("complete", outcome.has_value());
  json.member("capability_mask", client.capabilities().mask());
  json.member("capability_mask2", client.capabilities().mask2());
  {
    const auto ports = json.key("ports").array();
    for (const Answer& answer : transcript.answers) write_answer(json, client, answer);
  }
  json.list("ports_reset", transcript.ports_reset);
}

}  // namespace

Result<> run_node_query(Context& context, std::string_view via, PmaClient& client, const NodeQuery& query,
                        std::optional<FabricsDocument>& document) {
  Transcript transcript;
  Result<> outcome = carry_out(context, client, query, transcript);
  if (!query.json) {
    for (const Answer& answer : transcript.answers) print_answer(context.out, client, answer);
  } else if (outcome || !transcript.answers.empty() || !transcript.ports_reset.empty()) {
    if (!document) document.emplace(context.out);
    write_transcript(document->fabric(via), client, transcript, outcome);
  }
  return outcome;
}

}  // namespace ibx::applets::perfquery
