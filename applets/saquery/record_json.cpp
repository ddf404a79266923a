#include "applets/saquery/record_json.h"

#include "applets/saquery/dump.h"
#include "applets/saquery/record_types.h"
#include "wire/sa_path.h"
#include "wire/sa_records.h"
#include "wire/sa_tables.h"

namespace ibx::applets::saquery {
namespace {

// The width decides the form: under 64 bits a number, 64 bits a hex string, 128 bits a GID, and anything wider text.
void write_value(JsonWriter& json, const FieldInfo& field, Bytes record, Keys keys = Keys::hidden) {
  if (field.printer == print_key && keys == Keys::hidden) return json.value(nullptr);
  if (field.width < 64) return json.value(field.read(record));
  if (field.width == 64) return json.value(print_hex(field, record));
  if (field.printer == print_key) return json.value(print_key(field, record));
  if (field.width == 128) return json.value(Gid::from_bytes(field.slice(record).data()));
  json.value(text_in(field.slice(record)));
}

void write_members(JsonWriter& json, FieldList fields, Bytes record, Keys keys) {
  const FieldInfo* previous = nullptr;
  for (const FieldInfo* field : fields) {
    // A field that has two component bits is listed twice.
    if (field != std::exchange(previous, field)) write_value(json.key(field->name), *field, record, keys);
  }
}

void write_array(JsonWriter& json, const FieldInfo& field, unsigned entry_width, Bytes record) {
  const auto entries = json.key(field.name).array();
  for (unsigned index = 0; index < field.width / entry_width; ++index) {
    write_value(json, entry_of(field, entry_width, index), record);
  }
}

template <typename Record>
void write_table(JsonWriter& json, Bytes record) {
  write_array(json, Record::table, Record::table.width / decltype(Record::table)::Type::entries, record);
}

void write_arbitration(JsonWriter& json, const VlArbitrationBlock& table) {
  const auto entries = json.key(VlArbitrationRecord::table.name).array();
  for (unsigned index = 0; index < VlArbitrationBlock::entries; ++index) {
    const auto entry = json.object();
    json.member("vl", table.vl(index));
    json.member("weight", table.weight(index));
  }
}

// An SMP attribute has the members that smpquery gives it.
void write_attribute(JsonWriter& json, const FieldInfo& place, std::initializer_list<FieldList> lists, Bytes record,
                     Keys keys) {
  const auto attribute = json.key(place.name).object();
  for (const FieldList fields : lists) write_fields(json, fields, place.slice(record), keys);
}

// The members that are not among the record's searchable fields: tables, embedded attributes and the node's name.
void write_contents(JsonWriter& json, uint16_t id, Bytes record, const Presentation& how) {
  switch (id) {
    case NodeRecord::id: {
      const auto node = NodeRecord::from(record);
      return json.member("name", how.names.name_of(node.get(NodeRecord::node_guid), node.description_text()));
    }
    case PortInfoRecord::id:
      return write_attribute(json, PortInfoRecord::info, {PortInfo::fields(), PortInfo::xdr_fields()}, record,
                             how.keys);
    case SwitchInfoRecord::id:
      return write_attribute(json, SwitchInfoRecord::info, {SwitchInfo::fields()}, record, how.keys);
    case ServiceRecord::id:
      write_array(json, ServiceRecord::data8, 8, record);
      write_array(json, ServiceRecord::data16, 16, record);
      write_array(json, ServiceRecord::data32, 32, record);
      return write_array(json, ServiceRecord::data64, 64, record);
    case SlToVlRecord::id:
      return write_table<SlToVlRecord>(json, record);
    case PKeyTableRecord::id:
      return write_table<PKeyTableRecord>(json, record);
    case LinearForwardingRecord::id:
      return write_table<LinearForwardingRecord>(json, record);
    case MulticastForwardingRecord::id:
      return write_table<MulticastForwardingRecord>(json, record);
    case GuidInfoRecord::id:
      return write_table<GuidInfoRecord>(json, record);
    case VlArbitrationRecord::id:
      return write_arbitration(json, VlArbitrationRecord::from(record).part(VlArbitrationRecord::table));
    default:
      return;
  }
}

}  // namespace

void write_record(JsonWriter& json, const RecordType& type, Bytes record, const Presentation& how) {
  // Managers differ in how they encode the block number and the proxy-join flag, so both are normalised first.
  if (type.id == PKeyTableRecord::id) {
    auto keys = PKeyTableRecord::from(record);
    write_members(json, type.fields, keys.set(PKeyTableRecord::block, keys.block_number()).bytes, how.keys);
  } else if (type.id == McMemberRecord::id) {
    auto member = McMemberRecord::from(record);
    member.set(McMemberRecord::proxy_join, member.joined_by_proxy() ? 1 : 0);
    write_members(json, type.fields, member.bytes, how.keys);
  } else {
    write_members(json, type.fields, record, how.keys);
  }
  write_contents(json, type.id, record, how);
}

}  // namespace ibx::applets::saquery
