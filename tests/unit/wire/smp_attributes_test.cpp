#include <gmock/gmock.h>
#include <infiniband/mad.h>

#include "base/json_writer.h"
#include "support/libibmad_judge.h"
#include "wire/node_info.h"
#include "wire/port_info.h"
#include "wire/sm_info.h"
#include "wire/switch_info.h"

namespace ibx {
namespace {

OurDump smp_dump_of(FieldList fields, Keys keys = Keys::shown) {
  return [fields, keys](Bytes data) {
    Output out;
    dump_fields(out, fields, data, keys);
    return out.text();
  };
}

TEST(SmpAttributes, NodeInfoAgreesWithLibibmad) {
  expect_same_dump(mad_dump_nodeinfo, NodeInfo::size, smp_dump_of(NodeInfo::fields()));
}

TEST(SmpAttributes, SwitchInfoAgreesWithLibibmad) {
  expect_same_dump(mad_dump_switchinfo, SwitchInfo::size, smp_dump_of(SwitchInfo::fields()));
}

TEST(SmpAttributes, PortInfoAgreesWithLibibmad) {
  expect_same_dump(mad_dump_portinfo, PortInfo::size, smp_dump_of(PortInfo::fields()));
}

TEST(SmpAttributes, VendorPortInfoAgreesWithLibibmad) {
  expect_same_dump(mad_dump_mlnx_ext_port_info, MlnxExtendedPortInfo::size,
                   smp_dump_of(MlnxExtendedPortInfo::fields()));
}

TEST(SmpAttributes, SmInfoAgreesWithLibibmad) {
  const StockDump stock = [](char* text, int text_size, void* data, int size) {
    mad_dump_fields(text, text_size, data, size, IB_SMINFO_GUID_F, IB_SMINFO_STATE_F + 1);
  };
  expect_same_dump(stock, SmInfo::size, smp_dump_of(SmInfo::fields()));
}

TEST(SmpAttributes, PortInfoExtendedAgreesWithLibibmadUpToEdr) {
  const StockDump stock = [](char* text, int text_size, void* data, int size) {
    mad_dump_fields(text, text_size, data, size, IB_PORT_EXT_FIRST_F, IB_PORT_EXT_LAST_F);
  };
  expect_same_dump(stock, PortInfoExtended::size, smp_dump_of(PortInfoExtended::fields().first(6)));
}

// Version 44 of libibmad takes HDR's supported modes from the bytes of EDR's enabled ones, and so on.
TEST(SmpAttributes, PortInfoExtendedHasTheStockLabelsForModesThatFollowInOrder) {
  PortInfoExtended info;
  const OurDump dump = smp_dump_of(PortInfoExtended::fields());
  EXPECT_EQ(dump(info.bytes), stock_dump(mad_dump_portinfo_ext, info.bytes));

  for (uint8_t word = 0; word < 5; ++word) info.bytes[13 + 2 * word] = word + 1;
  EXPECT_THAT(dump(info.bytes), testing::EndsWith("EDRFECModeEnabled:...............0x0001\n"
                                                  "HDRFECModeSupported:.............0x0002\n"
                                                  "HDRFECModeEnabled:...............0x0003\n"
                                                  "NDRFECModeSupported:.............0x0004\n"
                                                  "NDRFECModeEnabled:...............0x0005\n"));
}

TEST(SmpAttributes, XdrIsInByte56) {
  PortInfo info;
  info.bytes[56] = 0x20 | 0x08;
  EXPECT_EQ(smp_dump_of(PortInfo::xdr_fields())(info.bytes),
            "LinkSpeedExtActive2:.............212.5 Gbps\n"
            "LinkSpeedExtSupported2:..........212.5 Gbps\n"
            "LinkSpeedExtEnabled2:............0\n");
}

TEST(SmpAttributes, KeysAreHiddenUnlessAskedFor) {
  const PortInfo info = PortInfo().set(PortInfo::m_key, 0x1234).set(PortInfo::lid, Lid{7});
  const FieldList fields = PortInfo::fields().first(3);
  const auto json_with = [&](Keys keys) {
    Output out;
    JsonWriter json(out);
    {
      const auto object = json.object();
      write_fields(json, fields, info.bytes, keys);
    }
    return out.text();
  };
  EXPECT_THAT(smp_dump_of(fields, Keys::hidden)(info.bytes),
              testing::StartsWith("Mkey:............................<not displayed>\n"));
  EXPECT_EQ(json_with(Keys::hidden), "{\"Mkey\":null,\"GidPrefix\":\"0x0000000000000000\",\"Lid\":7}\n");
  EXPECT_THAT(json_with(Keys::shown), testing::HasSubstr("\"Mkey\":\"0x0000000000001234\""));
}

}  // namespace
}  // namespace ibx
