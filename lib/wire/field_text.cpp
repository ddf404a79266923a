#include "wire/field_text.h"

#include "base/json_writer.h"
#include "base/output.h"

namespace ibx {
namespace {

bool is_hidden(const FieldInfo& field, Keys keys) { return field.printer == print_key && keys == Keys::hidden; }

// Many JSON readers keep only 53 bits of a number.
bool is_json_string(const FieldInfo& field) { return field.printer != nullptr && field.width > 32; }

}  // namespace

std::string print_hex(const FieldInfo& field, Bytes block) {
  return fmt::format("0x{:0{}x}", field.read(block), (field.width + 7) / 8 * 2);
}

std::string print_bytes(const FieldInfo& field, Bytes block) {
  std::string text;
  for (const uint8_t byte : field.slice(block)) text += fmt::format("{:02x}", byte);
  return text;
}

std::string print_key(const FieldInfo& field, Bytes block) {
  return field.width > 64 ? "0x" + print_bytes(field, block) : print_hex(field, block);
}

std::string field_text(const FieldInfo& field, Bytes block) {
  return field.printer != nullptr ? field.printer(field, block) : std::to_string(field.read(block));
}

void dump_line(Output& out, std::string_view name, std::string_view value) {
  // Not fmt's padding, which takes ten times as long: a table of PortInfos has a million lines.
  constexpr std::string_view leader = ":................................";
  out.write(name);
  out.write(leader.substr(0, leader.size() - std::min(name.size(), leader.size() - 1)));
  out.write(value);
  out.write("\n");
}

void dump_fields(Output& out, FieldList fields, Bytes block, Keys keys, std::string_view indent) {
  for (const FieldInfo* field : fields) {
    out.write(indent);
    dump_line(out, field->name, is_hidden(*field, keys) ? "<not displayed>" : field_text(*field, block));
  }
}

void write_fields(JsonWriter& json, FieldList fields, Bytes block, Keys keys) {
  for (const FieldInfo* field : fields) {
    if (is_hidden(*field, keys)) {
      json.member(field->name, nullptr);
    } else if (is_json_string(*field)) {
      json.member(field->name, field_text(*field, block));
    } else {
      json.member(field->name, field->read(block));
    }
  }
}

}  // namespace ibx
