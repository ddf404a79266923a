#include "applets/smpquery/operations.h"

#include "base/text.h"
#include "resolve/resolver.h"
#include "wire/switch_info.h"

namespace ibx::applets::smpquery {
namespace {

std::string node_heading(const Query& query) { return stock_text(query.reader.address()); }
std::string port_heading(const Query& query) { return fmt::format("{} port {}", node_heading(query), query.port); }

void show_fields(const Query& query, std::string_view title, std::string_view subject, FieldList fields, Bytes block) {
  if (query.json != nullptr) {
    const auto object = query.json->key("fields").object();
    write_fields(*query.json, fields, block, query.keys);
    return;
  }
  query.out.print("# {}: {}\n", title, subject);
  dump_fields(query.out, fields, block, query.keys);
}

Result<> node_info(Query& query) {
  const NodeInfo info = IBX_TRY(query.reader.read<NodeInfo>());
  show_fields(query, "Node info", node_heading(query), NodeInfo::fields(), info.bytes);
  return {};
}

Result<> node_description(Query& query) {
  const Guid guid = IBX_TRY(query.reader.read<NodeInfo>()).get(NodeInfo::guid);
  const NodeDescription description = IBX_TRY(query.reader.read<NodeDescription>());
  const std::string name = query.names().name_of(guid, description.text());
  if (query.json != nullptr) {
    query.json->member("guid", guid);
    query.json->member("description", description.text());
    query.json->member("name", name);
    return {};
  }
  constexpr size_t column = 32;
  query.out.print("Node Description:{}{}\n", std::string(column - std::min(name.size(), column - 1), '.'), name);
  return {};
}

Result<> port_info(Query& query) {
  const PortInfo info =
      IBX_TRY(query.reader.read<PortInfo>(query.port | (query.extended_speeds ? knows_extended_speeds : 0)));
  std::vector<const FieldInfo*> fields(PortInfo::fields().begin(), PortInfo::fields().end());
  // These bits are reserved before XDR, so the text for older hardware stays that of the stock tool.
  if (query.json != nullptr || info.get(PortInfo::extended_speed2_supported) != 0) {
    fields.insert(fields.end(), PortInfo::xdr_fields().begin(), PortInfo::xdr_fields().end());
  }
  show_fields(query, "Port info", port_heading(query), fields, info.bytes);
  return {};
}

Result<> port_info_extended(Query& query) {
  const PortInfoExtended info = IBX_TRY(query.reader.port_info_extended(query.port));
  show_fields(query, "Port info Extended", port_heading(query), PortInfoExtended::fields(), info.bytes);
  return {};
}

Result<> switch_info(Query& query) {
  const SwitchInfo info = IBX_TRY(query.reader.read<SwitchInfo>());
  show_fields(query, "Switch info", node_heading(query), SwitchInfo::fields(), info.bytes);
  return {};
}

Result<> vendor_port_info(Query& query) {
  const auto info = IBX_TRY(query.reader.read<MlnxExtendedPortInfo>(query.port));
  show_fields(query, "MLNX ext Port info", port_heading(query), MlnxExtendedPortInfo::fields(), info.bytes);
  return {};
}

std::string entry_text(uint16_t pkey) { return fmt::format("{:#06x}", pkey); }
std::string entry_text(Guid guid) { return to_string(guid); }

// The text fills its last row even past the table's capacity. JSON stops at the capacity.
template <typename Entry>
void show_table(const Query& query, const PortTable<Entry>& table, std::string_view noun, unsigned per_row) {
  if (query.json != nullptr) {
    const auto list = query.json->key(noun).array();
    for (const Entry entry : std::span(table.entries).first(table.capacity)) query.json->value(entry);
    return;
  }
  for (unsigned first = 0; first < table.capacity; first += per_row) {
    query.out.print("{:4}:", first);
    for (const Entry entry : std::span(table.entries).subspan(first, per_row))
      query.out.print(" {}", entry_text(entry));
    query.out.write("\n");
  }
  query.out.print("{} {} capacity for this port\n", table.capacity, noun);
}

Result<> pkey_table(Query& query) {
  show_table(query, IBX_TRY(query.reader.pkeys(query.port)), "pkeys", 8);
  return {};
}

Result<> guid_table(Query& query) {
  show_table(query, IBX_TRY(query.reader.guids()), "guids", 2);
  return {};
}

void write_mappings(JsonWriter& json, std::span<const SlToVlRow> rows) {
  const auto list = json.key("mappings").array();
  for (const SlToVlRow& row : rows) {
    const auto object = json.object();
    json.member("in", row.in);
    json.member("out", row.out);
    const auto vls = json.key("vls").array();
    for (unsigned sl = 0; sl < SlToVlTable::entries; ++sl) json.value(row.table.at(sl));
  }
}

Result<> sl_to_vl_table(Query& query) {
  const std::vector<SlToVlRow> rows = IBX_TRY(query.reader.sl_to_vl(query.port));
  if (query.json != nullptr) {
    write_mappings(*query.json, rows);
    return {};
  }
  query.out.print("# SL2VL table: {}\n#{:>22}", node_heading(query), "SL: |");
  for (unsigned sl = 0; sl < SlToVlTable::entries; ++sl) query.out.print("{:2}|", sl);
  for (const SlToVlRow& row : rows) {
    query.out.print("\nports: in {:2}, out {:2}: |", row.in, row.out);
    for (unsigned sl = 0; sl < SlToVlTable::entries; ++sl) query.out.print("{:2}|", row.table.at(sl));
  }
  query.out.write("\n");
  return {};
}

void write_weights(JsonWriter& json, std::string_view priority, std::span<const VlWeight> weights) {
  const auto list = json.key(priority).array();
  for (const VlWeight& entry : weights) {
    const auto object = json.object();
    json.member("vl", entry.vl);
    json.member("weight", entry.weight);
  }
}

void print_weights(Output& out, std::string_view priority, std::span<const VlWeight> weights) {
  if (!weights.empty()) out.print("# {} priority VL Arbitration Table:", priority);
  while (!weights.empty()) {
    const auto block = weights.first(std::min<size_t>(weights.size(), VlArbitrationBlock::entries));
    out.write("\nVL    : |");
    for (const VlWeight& entry : block) out.print("0x{:<2X}|", entry.vl);
    out.write("\nWEIGHT: |");
    for (const VlWeight& entry : block) out.print("0x{:<2X}|", entry.weight);
    out.write("\n");
    weights = weights.subspan(block.size());
  }
}

Result<> vl_arbitration(Query& query) {
  const std::optional<VlArbitration> found = IBX_TRY(query.reader.vl_arbitration(query.port));
  const VlArbitration tables = found.value_or(VlArbitration{});
  if (query.json != nullptr) {
    write_weights(*query.json, "low", tables.low);
    write_weights(*query.json, "high", tables.high);
  } else if (!found) {
    query.out.print("# No VLArbitration tables (BSP0): {}\n", port_heading(query));
  } else {
    query.out.print("# VLArbitration tables: {} LowCap {} HighCap {}\n", port_heading(query), tables.low_capacity,
                    tables.high_capacity);
    print_weights(query.out, "Low", tables.low);
    print_weights(query.out, "High", tables.high);
  }
  return {};
}

constexpr auto all_operations = std::to_array<Operation>({
    {"NodeInfo", "NI", false, node_info},
    {"NodeDesc", "ND", false, node_description},
    {"PortInfo", "PI", true, port_info},
    {"PortInfoExtended", "PIE", true, port_info_extended},
    {"SwitchInfo", "SI", false, switch_info},
    {"PKeyTable", "PKeys", true, pkey_table},
    {"SL2VLTable", "SL2VL", true, sl_to_vl_table},
    {"VLArbitration", "VLArb", true, vl_arbitration},
    {"GUIDInfo", "GI", false, guid_table},
    {"MlnxExtPortInfo", "MEPI", true, vendor_port_info},
});

}  // namespace

std::span<const Operation> operations() { return all_operations; }

const Operation* find_operation(std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const Operation& operation : all_operations) {
    if (wanted == to_lower(operation.name) || wanted == to_lower(operation.alias)) return &operation;
  }
  return nullptr;
}

}  // namespace ibx::applets::smpquery
