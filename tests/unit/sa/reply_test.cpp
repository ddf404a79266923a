#include "sa/reply.h"

#include <gmock/gmock.h>

#include "wire/sa_path.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// NodeRecords with the LIDs 1, 2, ..., `stride` apart, cut or filled with zeros to `length` bytes of data.
std::vector<uint8_t> node_reply(size_t stride, size_t count, size_t length,
                                Method method = Method::get_table_response) {
  Mad head = Mad::request(MadClass::sa, method, NodeRecord::id);
  head.set(sa_mad::attribute_offset, static_cast<uint16_t>(stride / sa_mad::stride_unit));
  std::vector<uint8_t> message(head.bytes.begin(), head.bytes.begin() + sa_mad::header_size);
  for (size_t lid = 1; lid <= count; ++lid) {
    message.insert(message.end(), {0, static_cast<uint8_t>(lid)});
    message.resize(sa_mad::header_size + lid * stride, 'x');
  }
  message.resize(sa_mad::header_size + length);
  return message;
}

std::vector<unsigned> lids_in(const std::vector<uint8_t>& message) {
  std::vector<unsigned> lids;
  for (const NodeRecord& node : RecordSlices::find(message, NodeRecord::size).value().as<NodeRecord>()) {
    lids.push_back(raw(node.get(NodeRecord::lid)));
  }
  return lids;
}

std::string refusal_of(const std::vector<uint8_t>& message) {
  const auto slices = RecordSlices::find(message, NodeRecord::size);
  return slices ? "accepted" : slices.error().message;
}

TEST(SaReply, TheLastRecordMayBePaddedOrNot) {
  EXPECT_THAT(lids_in(node_reply(112, 3, 336)), ElementsAre(1, 2, 3));
  EXPECT_THAT(lids_in(node_reply(112, 3, 332)), ElementsAre(1, 2, 3));
}

TEST(SaReply, ARecordThatIsCutOffIsLeftOut) { EXPECT_THAT(lids_in(node_reply(112, 3, 331)), ElementsAre(1, 2)); }

TEST(SaReply, TheRestOfTheLastSegmentIsNoRecord) {
  EXPECT_THAT(lids_in(node_reply(112, 2, 400)), ElementsAre(1, 2));
  EXPECT_THAT(lids_in(node_reply(112, 0, 200)), IsEmpty());
}

TEST(SaReply, EmptyWithOrWithoutAStride) {
  EXPECT_THAT(lids_in(node_reply(0, 0, 0)), IsEmpty());
  EXPECT_THAT(lids_in(node_reply(0, 0, 200)), IsEmpty());
  EXPECT_THAT(lids_in(node_reply(112, 0, 0)), IsEmpty());
}

TEST(SaReply, LongerRecordsAreCutAndShorterOnesFilledWithZeros) {
  EXPECT_THAT(lids_in(node_reply(264, 3, 792)), ElementsAre(1, 2, 3));
  const auto message = node_reply(56, 2, 112);
  const auto nodes = RecordSlices::find(message, NodeRecord::size).value().as<NodeRecord>();
  ASSERT_EQ(nodes.size(), 2U);
  EXPECT_EQ(nodes[0].description_text(), "xxxxxxxxxxxx");
}

TEST(SaReply, AStrideFarPastTheEndReadsNothingBeyondIt) {
  EXPECT_THAT(lids_in(node_reply(size_t{0xffff} * 8, 1, 112)), ElementsAre(1));
}

TEST(SaReply, AGetResponseHoldsOneRecordWhateverItsStride) {
  EXPECT_THAT(lids_in(node_reply(8, 25, 200, Method::get_response)), ElementsAre(1));
}

TEST(SaReply, WhatCannotBeTrueIsRefused) {
  EXPECT_THAT(refusal_of(std::vector<uint8_t>(55)), HasSubstr("too few for the SA header"));
  EXPECT_THAT(refusal_of(node_reply(8, 30, 240)), HasSubstr("8 bytes apart"));
  EXPECT_THAT(refusal_of(node_reply(112, 1, 20, Method::get_response)), HasSubstr("ends 20 bytes into"));
}

TEST(SaQuery, MasksAreThoseOfTheSpecification) {
  EXPECT_EQ(SaQuery<NodeRecord>().where(NodeRecord::port_guid, Guid{1}).mask, 1U << 8);
  EXPECT_EQ(SaQuery<PortInfoRecord>().where(PortInfoRecord::capability_mask, 2).mask, 1U << 7);
  EXPECT_EQ(SaQuery<LinkRecord>().where(LinkRecord::to_lid, Lid{1}).mask, 1U << 3);
  EXPECT_EQ(SaQuery<PathRecord>().where(PathRecord::service_id, 1).where(PathRecord::rate, 3).mask, 3U | 1U << 19);
}

}  // namespace
}  // namespace ibx
