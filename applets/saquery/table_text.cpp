// The printers of record_text.h for records that carry a block of a table.

#include "applets/saquery/dump.h"
#include "applets/saquery/record_text.h"
#include "wire/sa_tables.h"

namespace ibx::applets::saquery {
namespace {

constexpr size_t table_column = 27;
constexpr unsigned cells_per_row = 16;

template <typename Cell>
void print_row(Output& out, std::string_view label, const Cell& cell) {
  out.print("\t\t{}:", label);
  for (unsigned index = 0; index < cells_per_row; ++index) out.print("{:2}|", cell(index));
  out.write("\n");
}

}  // namespace

void print_sl_to_vl(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = SlToVlRecord;
  Dump(out, record, "SL2VLTableRecord dump:\n", table_column)
      .decimal("LID", R::lid)
      .decimal("InPort", R::in_port)
      .decimal("OutPort", R::out_port);
  const auto table = R::from(record).part(R::table);
  print_row(out, "SL", [](unsigned sl) { return sl; });
  print_row(out, "VL", [&](unsigned sl) { return table.at(sl); });
}

void print_vl_arbitration(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = VlArbitrationRecord;
  Dump(out, record, "VLArbTableRecord dump:\n", table_column)
      .decimal("LID", R::lid)
      .decimal("Port", R::port)
      .decimal("Block", R::block);
  const auto table = R::from(record).part(R::table);
  for (unsigned first = 0; first < VlArbitrationBlock::entries; first += cells_per_row) {
    print_row(out, "VL    ", [&](unsigned index) { return table.vl(first + index); });
    print_row(out, "Weight", [&](unsigned index) { return table.weight(first + index); });
  }
}

void print_pkeys(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = PKeyTableRecord;
  constexpr unsigned keys_per_row = 8;
  const R keys = R::from(record);
  Dump(out, record, "PKeyTableRecord dump:\n", table_column)
      .decimal("LID", R::lid)
      .decimal("Port", R::port)
      .number("Block", keys.block_number());
  out.write("\t\tPKey Table:");
  const auto table = keys.part(R::table);
  for (unsigned index = 0; index < PKeyBlock::entries; ++index) {
    out.print("{}0x{:04x}", index % keys_per_row == 0 ? "\n\t\t" : " ", table.at(index));
  }
  out.write("\n\n");
}

void print_linear_forwarding(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = LinearForwardingRecord;
  Dump(out, record, "LFT Record dump:\n", table_column)
      .decimal("LID", R::lid)
      .decimal("Block", R::block)
      .verbatim("\t\tLFT:\n\t\tLID\tPort Number\n");
  const auto table = R::from(record).part(R::table);
  const uint64_t first_lid = R::block.read(record) * LinearForwardingBlock::entries;
  for (unsigned index = 0; index < LinearForwardingBlock::entries; ++index) {
    out.print("\t\t{}\t{}\n", first_lid + index, table.at(index));
  }
  out.write("\n");
}

void print_multicast_forwarding(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = MulticastForwardingRecord;
  Dump(out, record, "MFT Record dump:\n", table_column)
      .decimal("LID", R::lid)
      .decimal("Position", R::position)
      .decimal("Block", R::block)
      .verbatim("\t\tMFT:\n\t\tMLID\tPort Mask\n");
  const auto table = R::from(record).part(R::table);
  const uint64_t first_lid = R::first_mlid + R::block.read(record) * MulticastForwardingBlock::entries;
  for (unsigned index = 0; index < MulticastForwardingBlock::entries; ++index) {
    out.print("\t\t0x{:04x}\t0x{:04x}\n", first_lid + index, table.at(index));
  }
  out.write("\n");
}

void print_guids(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = GuidInfoRecord;
  Dump dump(out, record, "GUIDInfo Record dump:\n", table_column);
  dump.decimal("LID", R::lid).decimal("Block", R::block);
  for (unsigned index = 0; index < GuidBlock::entries; ++index) {
    dump.guid(fmt::format("GUID {}", index), entry_of(R::table, 64, index));
  }
}

}  // namespace ibx::applets::saquery
