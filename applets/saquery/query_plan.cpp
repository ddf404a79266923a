#include "applets/saquery/query_plan.h"

#include "base/text.h"
#include "wire/sa_events.h"
#include "wire/sa_records.h"

namespace ibx::applets::saquery {
namespace {

constexpr size_t max_operands = 64;  // surplus operands are ignored, as by the stock tool

struct ListingFlag {
  std::string_view names, help;
  Listing listing;
};

constexpr auto listing_flags = std::to_array<ListingFlag>({
    {"-N,--N", "NodeRecords: all, or those of the nodes called NAME", Listing::nodes},
    {"-D,--list", "The LID and name of every adapter", Listing::adapter_names},
    {"-L,--L", "The LIDs of the nodes called NAME", Listing::lids_of_name},
    {"-l,--l", "The first of those LIDs", Listing::first_lid_of_name},
    {"-G,--G", "The port GUIDs of the nodes called NAME", Listing::guids_of_name},
    {"-O,--O", "The name of the node with a LID", Listing::name_of_lid},
    {"-U,--U", "The name of the node with a port GUID", Listing::name_of_guid},
    {"-s,--s", "The ports that run an SM, and those that may not", Listing::sm_ports},
    {"-g,--g", "Multicast groups", Listing::groups},
    {"-m,--m", "Multicast members: all, or those of the group with a LID", Listing::members},
    {"-c,--c", "The SA's ClassPortInfo", Listing::class_port_info},
});

bool is_about_nodes(Listing listing) { return listing >= Listing::nodes; }

std::string list_of_queries() {
  std::string text = "Queries, in either case (NodeRecord if none is named):";
  for (const RecordType& type : record_types()) {
    text += fmt::format("\n  {}, {}{}{}", type.name, type.alias, type.synopsis.empty() ? "" : " ", type.synopsis);
  }
  return text + "\n\nAn ADDRESS is a LID, a GUID, a GID or a node's name.";
}

// Splits "ADDRESS/1/2". A node's name may itself contain slashes, so only trailing parts that are numbers or empty are
// split off.
std::vector<std::string_view> parts_of(std::string_view operand) {
  std::vector<std::string_view> parts = split(operand, '/');
  if (parse_u64(trim(parts[0]))) return parts;
  size_t numbers = parts.size();
  while (numbers > 1 && (trim(parts[numbers - 1]).empty() || parse_u64(trim(parts[numbers - 1])))) --numbers;
  const std::string_view last_of_name = parts[numbers - 1];
  parts.erase(parts.begin() + 1, parts.begin() + static_cast<ptrdiff_t>(numbers));
  parts[0] = {operand.data(), last_of_name.data() + last_of_name.size()};
  return parts;
}

Result<> apply_operand(QueryPlan& plan, const RecordType::Operand& fields, std::string_view operand) {
  RecordQuery& record_query = plan.queries.front();
  plan.has_address = true;
  if (fields[0]->width == 128) {
    record_query.where(*fields[0], IBX_TRY(parse_typed_gid(operand)));
    return {};
  }
  const auto parts = parts_of(operand);
  plan.unresolved.push_back({std::string(parts[0]), fields[0]});
  for (size_t index = 1; index < std::min(parts.size(), fields.size()) && fields[index] != nullptr; ++index) {
    if (trim(parts[index]).empty()) continue;
    const auto value = parse_value_of(*fields[index], parts[index]);
    if (!value) return fail("the {} in '{}': {}", fields[index]->name, operand, value.error().message);
    record_query.where(*fields[index], *value);
  }
  return {};
}

RecordQuery ports_with_capability(uint32_t bit) {
  RecordQuery record_query(PortInfoRecord::id);
  record_query.modifier = PortInfoRecord::match_capability_bits;
  return record_query.where(PortInfoRecord::capability_mask, bit);
}

bool names_a_path_end(const RecordQuery& path) {
  return (path.mask & component_bits(PathRecord::components, spanning(PathRecord::dgid, PathRecord::slid))) != 0;
}

}  // namespace

void QueryOptions::declare(CommandLine& line) {
  for (const ListingFlag& flag : listing_flags) {
    line.flag(flag.names, flag.help, [this, &flag] {
      // -N adds nothing to an option that already shows nodes in some form.
      if (flag.listing != Listing::nodes || !is_about_nodes(listing_)) listing_ = flag.listing;
    });
  }
  const auto choose = [this](uint16_t id) { return [this, id] { type_ = &record_type(id); }; };
  line.flag("-p,--p", "PathRecords", choose(PathRecord::id));
  line.flag("-x,--x", "LinkRecords", choose(LinkRecord::id));
  line.flag("-S,--S", "ServiceRecords", choose(ServiceRecord::id));
  line.flag("-I,--I", "InformInfoRecords, which are subscriptions to events", choose(InformInfoRecord::id));
  filters_.declare(line, choose(PathRecord::id));
  line.operands("[QUERY] [ADDRESS | NAME]", "What to ask for, and about whom", operands_, 0, max_operands);
  line.notes(list_of_queries());
}

Result<QueryPlan> QueryOptions::plan() const {
  if (is_about_nodes(listing_)) return plan_for_nodes();
  switch (listing_) {
    case Listing::class_port_info:
      return QueryPlan{Listing::records, {RecordQuery(ClassPortInfo::id)}};
    case Listing::sm_ports:
      return QueryPlan{
          listing_,
          {ports_with_capability(port_capability::is_sm), ports_with_capability(port_capability::sm_disabled)}};
    case Listing::groups:
      return QueryPlan{listing_, {RecordQuery(McMemberRecord::id)}};
    case Listing::members: {
      QueryPlan members{listing_, {RecordQuery(McMemberRecord::id), RecordQuery(NodeRecord::id)}};
      if (!operands_.empty()) members.number = IBX_TRY(parse_value_of(McMemberRecord::mlid, operands_[0]));
      members.has_address = members.number.has_value();
      return members;
    }
    default:
      return plan_for_records();
  }
}

Result<QueryPlan> QueryOptions::plan_for_records() const {
  std::span<const std::string> operands = operands_;
  const RecordType* type = type_;
  if (type == nullptr && !operands.empty()) {
    type = find_record_type(operands[0]);
    if (type != nullptr) operands = operands.subspan(1);
  }
  if (type == nullptr) type = &record_type(NodeRecord::id);

  QueryPlan plan{Listing::records, {RecordQuery(type->id)}};
  if (type->id == McMemberRecord::id) plan.queries = {filters_.member};
  if (type->id == SwitchInfoRecord::id) plan.queries.emplace_back(ClassPortInfo::id);
  if (type->id == PathRecord::id) {
    plan.queries = {filters_.path};
    if (!filters_.source.empty()) plan.unresolved.push_back({filters_.source, &PathRecord::slid});
    if (!filters_.destination.empty()) plan.unresolved.push_back({filters_.destination, &PathRecord::dlid});
    plan.has_address = !plan.unresolved.empty() || names_a_path_end(filters_.path);
  }
  for (size_t index = 0; index < std::min(operands.size(), type->operands.size()); ++index) {
    if (type->operands[index][0] != nullptr) IBX_TRY(apply_operand(plan, type->operands[index], operands[index]));
  }
  return plan;
}

Result<QueryPlan> QueryOptions::plan_for_nodes() const {
  QueryPlan plan{listing_, {RecordQuery(NodeRecord::id)}};
  if (listing_ == Listing::adapter_names || (listing_ == Listing::nodes && operands_.empty())) return plan;
  const bool by_lid = listing_ == Listing::name_of_lid;
  const bool by_guid = listing_ == Listing::name_of_guid;
  if (operands_.empty()) return usage_error("a {} is needed", by_lid ? "LID" : by_guid ? "GUID" : "node's name");

  const std::string& operand = operands_[0];
  plan.has_address = true;
  if (by_lid) {
    plan.number = parse_number<uint16_t>(trim(operand));
    if (plan.number.value_or(0) == 0) return usage_error("'{}' is not a LID", operand);
  } else if (by_guid) {
    const auto guid = parse_guid(trim(operand));
    if (!guid) return usage_error("'{}' is not a GUID", operand);
    plan.number = raw(*guid);
  } else {
    plan.node_name = operand;
  }
  if (plan.number) {
    const FieldInfo field = by_lid ? FieldInfo(NodeRecord::lid) : FieldInfo(NodeRecord::port_guid);
    plan.queries[0].where(field, *plan.number);
  }
  return plan;
}

}  // namespace ibx::applets::saquery
