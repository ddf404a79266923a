// The multicast protocol, on fake verbs. tests/kernel has it against the stock daemon.
#include <gmock/gmock.h>

#include <list>
#include <random>

#include "acm/acm_bench.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;

const Gid default_group = *parse_gid("ff15:4001:ffff:3:400::");

// A question from "far" for "me", byte by byte.
std::array<uint8_t, 256> stock_question() {
  std::array<uint8_t, 256> bytes{1, 0x2c, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 77, 1, 64, 1, 64, 1};
  std::ranges::copy(bytes_of("ME"), &bytes[24]);
  std::ranges::copy(bytes_of("far"), &bytes[88]);
  std::ranges::copy(default_group.bytes(), &bytes[152]);
  return bytes;
}

struct Multicast : testing::Test, AcmBench {
  Multicast() { has_verbs = true; }

  // Another daemon, with the options of `config`.
  Service& add_host(NodeIndex number, const std::vector<Address>& addresses) {
    Config theirs = config;
    theirs.own_addresses.emplace();
    for (const Address& address : addresses) theirs.own_addresses->push_back({address, {"sim0", 1}});
    const PortSource ports{[] { return std::vector<std::string>{"sim0"}; },
                           [this, number](const std::string& name) { return open_port(host(number), name); }};
    Service& added = others.emplace_back(loop, theirs, ports, other_networks.emplace_back(), log);
    loop.run_for(10ms);
    return added;
  }

  Lid lid_of(const Address& address) { return dlid_in(ask(by_address(address, named("me")))); }
  DatagramPeer stranger(NodeIndex number) { return {gid(number), lid(number), 999}; }
  void overhear(const Address& source, NodeIndex number) {
    const GroupMessage question{.source = source, .destination = named("nobody"), .groups = {default_group}};
    verbs.inject(stranger(number), encode_group_message(question).bytes);
  }

  std::list<TableNetwork> other_networks;
  std::list<Service> others;
};

TEST_F(Multicast, FindsNamesAndIpAddressesAndAsksOnlyOnce) {
  start();
  add_host(9, {named("Nine"), ip("10.0.0.9"), ip("fd00::9")});
  for (const Address& address : {named("nINE"), ip("10.0.0.9"), ip("fd00::9"), named("nine")}) {
    EXPECT_EQ(lid_of(address), lid(9)) << to_string(address);
  }
  EXPECT_EQ(verbs.sent.size(), 6);
  EXPECT_EQ(path_queries(), 1);
}

TEST_F(Multicast, AnswersAndLearnsFromAStockQuestionWhileTheSaIsAway) {
  start();
  sa().set_quiet(true);
  verbs.inject(stranger(9), stock_question());
  ASSERT_EQ(verbs.sent.size(), 1);
  std::array<uint8_t, 256> reply{1, 0x2c, 1, 0x81, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 77, 0, 0, 0, 0, 1};
  std::ranges::copy(default_group.bytes(), &reply[152]);
  EXPECT_EQ(verbs.sent[0].message.bytes, reply);
  EXPECT_EQ(std::tuple(verbs.sent[0].to.lid, verbs.sent[0].to.qp), std::tuple(lid(9), 999));
  sa().set_quiet(false);
  EXPECT_EQ(lid_of(named("far")), lid(9));
  EXPECT_EQ(verbs.sent.size(), 1);
}

TEST_F(Multicast, ALostQuestionIsRepeatedAndAnUnknownNameFails) {
  start();
  add_host(9, {named("nine")});
  verbs.to_lose = 2;
  EXPECT_EQ(lid_of(named("nine")), lid(9));
  const TimePoint asked = loop.now();
  EXPECT_EQ(status_of(ask(by_address(named("ten")))), Status::no_data);
  EXPECT_EQ(loop.now() - asked, 4500ms);
}

TEST_F(Multicast, QuestionsArePacedAndShared) {
  start();
  std::vector<Replies> asked;
  asked.reserve(100);
  for (int i = 0; i < 100; ++i) asked.push_back(send(by_address(named(fmt::format("n{}", i / 2))).bytes()));
  EXPECT_EQ(verbs.sent.size(), Questions::window);
  loop.run_for(10s);
  EXPECT_EQ(verbs.sent.size(), 3 * 50);
  for (const Replies& replies : asked) EXPECT_EQ(replies->size(), 1);
}

TEST_F(Multicast, ALiveNameIsNotHeldUpByDeadOnes) {
  start();
  add_host(9, {named("a"), named("b"), named("c"), named("d")});
  const auto ask_for_dead_names = [this](std::string_view stem, size_t count, uint32_t flags) {
    for (size_t i = 0; i < count; ++i) send(by_address(named(fmt::format("{}{}", stem, i)), {}, flags).bytes());
  };
  const auto time_to_resolve = [this](const char* name) {
    const TimePoint asked = loop.now();
    EXPECT_EQ(lid_of(named(name)), lid(9)) << name;
    return loop.now() - asked;
  };
  ask_for_dead_names("before", 1000, entry_flag::no_delay);
  send(by_address(named("b"), {}, entry_flag::no_delay).bytes());
  ask_for_dead_names("after", Questions::max_open, entry_flag::no_delay);
  EXPECT_LT(time_to_resolve("a"), 10ms);
  EXPECT_LT(time_to_resolve("b"), 10ms);
  ask_for_dead_names("awaited", 1000, 0);
  EXPECT_LT(time_to_resolve("c"), 500ms);
  EXPECT_LT(time_to_resolve("d"), 500ms);
}

TEST_F(Multicast, OwnAddressesTheHostsFileAndIpoibComeFirst) {
  const Neighbour neighbour{InterfaceIndex{1}, ip("10.0.0.8")};
  config.hosts = {{named("listed"), gid(7)}};
  network.links = {{neighbour.interface, gid(1).guid, 0xffff, {ip("10.0.0.1")}}};
  network.routes[neighbour.address] = {neighbour.interface, ip("10.0.0.1")};
  start();
  for (const Address& address : {named("me"), named("listed"), neighbour.address}) overhear(address, 9);
  EXPECT_EQ(lid_of(named("me")), lid(1));
  EXPECT_EQ(lid_of(named("listed")), lid(7));
  const Replies replies = send(by_address(neighbour.address).bytes());
  network.listener().neighbour_settled(neighbour, gid(8));
  EXPECT_EQ(dlid_in(await(replies)), lid(8));

  add_host(10, {neighbour.address});
  const Replies without_ipoib = send(by_address(neighbour.address).bytes());
  network.listener().neighbour_settled(neighbour, std::nullopt);
  EXPECT_EQ(dlid_in(await(without_ipoib)), lid(10));
}

TEST_F(Multicast, AFloodOfClaimsIsBoundedAndSparesWhatWasAskedFor) {
  start();
  add_host(9, {named("nine")});
  lid_of(named("nine"));
  others.clear();
  for (size_t i = 0; i < AddressClaims::capacity; ++i) overhear(named(std::to_string(i)), 5);
  EXPECT_EQ(lid_of(named("nine")), lid(9));
  EXPECT_EQ(lid_of(named("1")), lid(5));
  EXPECT_EQ(lid_of(named("0")), Lid{});
}

TEST_F(Multicast, ANameIsAskedForAgainWhenItsPortHasGoneOrItIsOld) {
  start();
  add_host(9, {named("moved"), named("old")});
  overhear(named("moved"), 8);
  overhear(named("old"), 7);
  fabric.unlink(fabric.link_peer(host(8)).value());
  loop.run_for(1ms);
  EXPECT_EQ(lid_of(named("moved")), lid(9));
  EXPECT_EQ(lid_of(named("old")), lid(7));
  loop.run_for(24h);
  EXPECT_EQ(lid_of(named("old")), lid(9));
}

TEST_F(Multicast, ANameThatMovesBetweenLiveHostsIsFollowedAtOnce) {
  start();
  add_host(8, {named("storage"), named("login")});
  EXPECT_EQ(lid_of(named("storage")), lid(8));
  EXPECT_EQ(lid_of(named("login")), lid(8));
  others.clear();
  Service& taker = add_host(9, {named("Storage")});
  EXPECT_EQ(lid_of(named("storage")), lid(9));

  Config more = config;
  more.own_addresses = {{named("storage"), {"sim0", 1}}, {named("login"), {"sim0", 1}}};
  taker.reconfigure(more);
  loop.run_for(1ms);
  EXPECT_EQ(lid_of(named("login")), lid(9));
}

TEST_F(Multicast, RouteProtAcmNeedsNoSaAndTakesTheFastestSharedGroup) {
  config.options.multicast.gives_paths = true;
  start();
  add_host(9, {named("nine")});
  sa().set_quiet(true);
  const PathRecord path = path_in(ask(by_address(named("nine"))));
  EXPECT_EQ(std::tuple(path.get(PathRecord::dlid), path.get(PathRecord::dgid)), std::tuple(lid(9), gid(9)));
  EXPECT_EQ(path.get(PathRecord::mtu), 5);
  overhear(named("slow"), 8);
  EXPECT_EQ(path_in(ask(by_address(named("slow")))).get(PathRecord::mtu), 4);
  EXPECT_EQ(path_queries(), 0);
}

TEST_F(Multicast, JoinsAgainAfterARestartAndDropsPathsAtOnce) {
  start();
  add_host(9, {named("nine"), named("later")});
  lid_of(named("nine"));
  sa().forget_joins();
  sa().forget_subscriptions();
  sa().set_quiet(true);
  fabric.set_lid(host(9), Lid{500});
  verbs.announce(host(1), PortEvent::reregister);
  verbs.announce(host(9), PortEvent::changed);
  loop.run_for(20s);
  sa().set_quiet(false);
  const TimePoint up = loop.now();
  EXPECT_EQ(lid_of(named("nine")), Lid{500});
  EXPECT_LT(loop.now() - up, 2s);
  loop.run_for(30s);
  EXPECT_EQ(lid_of(named("later")), Lid{500});
  EXPECT_EQ(sa().subscription_count(), 4);
}

TEST_F(Multicast, FollowsItsOptionsAndLeaves) {
  start();
  EXPECT_TRUE(sa().has_joined(gid(1), default_group));
  Warnings warnings;
  const auto joins_with = [&](std::string_view options) {
    config.options = parse_options(options, "f", warnings).value();
    service.value().reconfigure(config);
    loop.run_for(10ms);
    return sa().join_count();
  };
  EXPECT_EQ(joins_with("min_mtu 4096\nmin_rate 40\n"), 1);
  EXPECT_TRUE(sa().has_joined(gid(1), *parse_gid("ff15:4001:ffff:7:500::")));
  EXPECT_EQ(joins_with("addr_prot none\n"), 0);
  EXPECT_EQ(joins_with("min_rate 56\n"), 1);
  EXPECT_EQ(warnings.size(), 1);
  service.value().leave();
  loop.run_until([this] { return service.value().has_left(); });
  EXPECT_EQ(sa().join_count() + sa().subscription_count(), 0);
}

TEST_F(Multicast, WithoutVerbsTheLogSaysSoOnceAndTheyAreTakenWhenTheyCome) {
  verbs.available = false;
  start();
  loop.run_for(10min);
  EXPECT_THAT(logged, testing::HasSubstr("no verbs"));
  EXPECT_EQ(logged.find("no verbs"), logged.rfind("no verbs"));
  EXPECT_EQ(dlid_in(ask(by_gid(gid(9)))), lid(9));
  verbs.available = true;
  loop.run_for(61s);
  verbs.inject(stranger(9), stock_question());
  EXPECT_EQ(verbs.sent.size(), 1);
}

TEST_F(Multicast, ABrokenQueuePairIsReplaced) {
  start();
  add_host(9, {named("nine")});
  verbs.break_sockets();
  loop.run_for(2s);
  EXPECT_EQ(lid_of(named("nine")), lid(9));
}

TEST_F(Multicast, AnIdlePortIsSeldomRead) {
  unsigned readings = 0;
  patch = [&readings](LocalPort&) { ++readings; };
  start();
  loop.run_for(1h);
  EXPECT_LE(readings, 8);
}

TEST(GroupMessages, WhatIsTakenFromDamagedBytesSurvivesARoundTrip) {
  std::mt19937 random(16);
  unsigned taken = 0;
  for (int round = 0; round < 5000; ++round) {
    auto bytes = stock_question();
    for (int i = 0; i < 3; ++i) bytes[random() % (i == 0 ? 24 : bytes.size())] = static_cast<uint8_t>(random());
    EXPECT_EQ(decode_group_message(Bytes(bytes).first(random() % bytes.size())), std::nullopt);
    const auto message = decode_group_message(bytes);
    if (!message) continue;
    ++taken;
    EXPECT_EQ(decode_group_message(encode_group_message(*message).bytes), message);
  }
  EXPECT_GT(taken, 1000);
}

}  // namespace
}  // namespace ibx::acm
