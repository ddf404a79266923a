#include "applets/saquery/record_printer.h"

#include "applets/saquery/record_json.h"
#include "resolve/directory.h"
#include "wire/sa_records.h"

namespace ibx::applets::saquery {

RecordTable::RecordTable(const RecordSlices& slices, size_t record_size)
    : bytes_(slices.size() * record_size), record_size_(record_size) {
  for (size_t index = 0; index < slices.size(); ++index) {
    const Bytes record = slices[index];
    std::copy_n(record.begin(), std::min(record.size(), record_size), &bytes_[index * record_size]);
  }
}

std::vector<Bytes> RecordTable::records() const {
  std::vector<Bytes> records;
  records.reserve(bytes_.size() / record_size_);
  for (size_t start = 0; start < bytes_.size(); start += record_size_)
    records.emplace_back(&bytes_[start], record_size_);
  return records;
}

RecordPrinter::RecordPrinter(const QueryPlan& plan, std::span<const RecordTable> tables, const NodeNameMap& names,
                             Keys keys)
    : plan_(plan), tables_(tables), how_{names, keys} {
  if (plan.node_name) {
    std::vector<NodeRecord> nodes;
    for (const Bytes node : tables[0].records()) nodes.push_back(NodeRecord::from(node));
    auto named = Directory(nodes, names).nodes_called(*plan.node_name);
    if (!named) miss_ = named.error();
    named_nodes_ = std::move(named).value_or(std::set<Guid>());
  }
  if (plan.listing == Listing::members) {
    for (const Bytes node : tables[1].records()) nodes_by_port_.emplace(Guid{NodeRecord::port_guid.read(node)}, node);
  } else if (plan.queries[0].type->id == SwitchInfoRecord::id) {
    for (const Bytes info : tables[1].records()) {
      how_.has_multicast_top =
          (ClassPortInfo::capability_mask2.read(info) & SwitchInfoRecord::multicast_top_capability) != 0;
    }
  }
}

std::string RecordPrinter::name_of_node(Bytes node_record) const {
  const auto node = NodeRecord::from(node_record);
  return how_.names.name_of(node.get(NodeRecord::node_guid), node.description_text());
}

std::optional<std::string> RecordPrinter::name_of_member(Bytes member_record) const {
  const auto node = nodes_by_port_.find(McMemberRecord::from(member_record).get(McMemberRecord::port_gid).guid);
  return node == nodes_by_port_.end() ? std::nullopt : std::optional(name_of_node(node->second));
}

bool RecordPrinter::is_wanted(Bytes record) const {
  switch (plan_.listing) {
    case Listing::members:
      return !plan_.number || plan_.number == McMemberRecord::mlid.read(record);
    case Listing::adapter_names:
      return NodeRecord::type.read(record) == raw(NodeType::adapter);
    case Listing::name_of_lid:
      return plan_.number == NodeRecord::lid.read(record);
    case Listing::name_of_guid:
      return plan_.number == NodeRecord::port_guid.read(record);
    default:
      return !plan_.node_name || named_nodes_.contains(Guid{NodeRecord::node_guid.read(record)});
  }
}

std::vector<Bytes> RecordPrinter::wanted_records() const {
  std::vector<Bytes> records = tables_[0].records();
  std::erase_if(records, [this](Bytes record) { return !is_wanted(record); });
  if (plan_.listing == Listing::first_lid_of_name && records.size() > 1) records.resize(1);
  return records;
}

void RecordPrinter::print_record(Output& out, Bytes record) const {
  switch (plan_.listing) {
    case Listing::sm_ports:
      return print_sm_port(out, record, how_);
    case Listing::groups:
      return print_multicast_group(out, record, how_);
    case Listing::members:
      if (plan_.number) return print_member_gid(out, record, name_of_member(record).value_or("<unknown>"));
      return print_member(out, record, name_of_member(record).value_or("<unknown>"));
    case Listing::adapter_names:
      return out.print("{:6}  \"{}\"\n", NodeRecord::lid.read(record), name_of_node(record));
    case Listing::lids_of_name:
    case Listing::first_lid_of_name:
      return out.print("{}\n", NodeRecord::lid.read(record));
    case Listing::guids_of_name:
      return out.print("0x{:016x}\n", NodeRecord::port_guid.read(record));
    case Listing::name_of_lid:
    case Listing::name_of_guid:
      return out.print("{}\n", name_of_node(record));
    default:
      return plan_.queries[0].type->print(out, record, how_);
  }
}

void RecordPrinter::print(Output& out) const {
  if (plan_.listing == Listing::adapter_names) out.write("   LID \"name\"\n================\n");
  if (plan_.listing == Listing::sm_ports) out.write("IsSM ports\n");
  for (const Bytes record : wanted_records()) print_record(out, record);
  if (plan_.listing == Listing::sm_ports) {
    out.write("\nIsSMdisabled ports\n");
    for (const Bytes record : tables_[1].records()) print_record(out, record);
  }
}

void RecordPrinter::write(JsonWriter& json) const {
  const RecordType& type = *plan_.queries[0].type;
  const auto write_list = [&](std::string_view key, const std::vector<Bytes>& records) {
    const auto list = json.key(key).array();
    for (const Bytes record : records) {
      const auto object = json.object();
      write_record(json, type, record, how_);
      if (plan_.listing == Listing::members) json.member("name", name_of_member(record));
    }
  };
  json.member("query", type.name);
  write_list("records", wanted_records());
  if (plan_.listing == Listing::sm_ports) write_list("sm_disabled", tables_[1].records());
}

}  // namespace ibx::applets::saquery
