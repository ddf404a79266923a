#include "acm/multicast/group_member.h"

#include "acm/paths/path_query.h"

namespace ibx::acm {
namespace {

constexpr Duration longest_wait_to_reopen = std::chrono::minutes(10);

DatagramPeer peer_for(const McMemberRecord& group) {
  return {group.get(McMemberRecord::mgid), group.get(McMemberRecord::mlid), multicast_qp, group.get(McMemberRecord::sl),
          group.get(McMemberRecord::rate)};
}

bool names_a_host(const Address& address) { return address.type == EntryType::name || address.is_ip(); }

}  // namespace

GroupMember::GroupMember(VerbsPort& verbs, SaQueue& sa, const LocalPort& port, uint16_t pkey, const Options& options,
                         const Log& log)
    : verbs_(verbs),
      sa_(sa),
      port_(port),
      pkey_(pkey),
      options_(options),
      log_(log),
      questions_(sa.loop(), options, [this](const GroupMessage& question) { send_question(question); }),
      common_(sa, port, pkey, options.multicast.speed, options, log, [this] { take_join(); }),
      reopen_(sa.loop(), raw(port.gid.guid)),
      close_(sa.loop()) {
  if (!options.multicast.gives_paths) return;
  const GroupSpeed own{verbs.active_mtu(), sa_rate_code(port.rate)};
  if (own.mtu != 0 && own.rate != 0 && own != options.multicast.speed) {
    own_speed_.emplace(sa, port, pkey, own, options, log, [] {});
  }
}

void GroupMember::start() {
  reopen_.reset();
  close_.cancel();
  open_socket();
}

void GroupMember::open_socket() {
  const auto on_datagram = [this](const DatagramPeer& from, Bytes payload) { receive(from, payload); };
  const auto on_break = [this](const Error& why) { close_.start_after({}, [this, why] { give_up_socket(why); }); };
  auto opened = verbs_.open_socket(port_.pkey_index(pkey_).value_or(0), {on_datagram, on_break});
  if (!opened) return give_up_socket(opened.error());
  socket_ = *std::move(opened);
  if (common_.group()) take_join();
  join_again();
}

void GroupMember::give_up_socket(const Error& why) {
  if (std::exchange(last_trouble_, why.message) != why.message) {
    log_.notice("{}: no multicast in partition {:#06x} for now: {}", to_string(port_.name), pkey_, why.message);
  }
  socket_.reset();
  reopen_.start(longest_wait_to_reopen, [this] { open_socket(); });
  questions_.settle_all(Status::no_data);
}

void GroupMember::join_again() {
  if (!socket_) return;
  common_.join();
  if (own_speed_) own_speed_->join();
}

void GroupMember::take_join() {
  const auto& group = common_.group();
  if (!socket_ || !group) return questions_.settle_all(Status::no_data);
  if (const Result<> attached = socket_->attach(peer_for(*group)); !attached) return give_up_socket(attached.error());
  // The SA grants a join only after the SM has assigned all LIDs, so paths learnt before it may be stale.
  claims_.forget_paths();
  questions_.send_again();
  announce();
}

void GroupMember::leave() {
  common_.leave();
  if (own_speed_) own_speed_->leave();
  socket_.reset();
  questions_.settle_all(Status::not_connected);
}

void GroupMember::answer_for(const std::vector<Address>& addresses) {
  const std::set<Address> before = std::exchange(own_, {});
  for (const Address& address : addresses) {
    own_.insert(address.folded());
    if (names_a_host(address) && !before.contains(address.folded())) unannounced_.insert(address.folded());
  }
  announce();
}

// As with a gratuitous ARP, the owner asks for its own address, and every member hears who has asked.
void GroupMember::announce() {
  if (!socket_ || !common_.group()) return;
  for (const Address& address : std::exchange(unannounced_, {})) {
    if (own_.contains(address)) send_question({.source = address, .destination = address});
  }
}

const AddressClaim* GroupMember::known(const Address& address) const {
  const AddressClaim* claim = claims_.find(address);
  if (claim == nullptr) return nullptr;
  const Duration age = sa_.loop().now() - claim->heard;
  const auto outlasts = [age](const std::optional<Duration>& lifetime) { return lifetime && age >= *lifetime; };
  if (outlasts(options_.address_lifetime)) return nullptr;
  if (options_.multicast.gives_paths && (!claim->path || outlasts(options_.route_lifetime))) return nullptr;
  return claim;
}

void GroupMember::ask(const Address& destination, const std::optional<Address>& source, Urgency urgency,
                      Questions::Done done, const EventLoop::Action& on_query) {
  common_.hurry();
  // The protocol needs a source address. An endpoint that has none uses its GID.
  Address asker = own_.empty() ? *Address::from(EntryType::gid, port_.gid.bytes()) : *own_.begin();
  if (source && names_a_host(*source)) asker = *source;
  questions_.ask(destination, asker, urgency, std::move(done), on_query);
}

// A failure to send is only logged: the question is retried like one that was lost.
void GroupMember::send_question(GroupMessage question) {
  const auto& common = common_.group();
  if (!socket_ || !common) return;
  for (const McMemberRecord* group : joined()) question.groups.push_back(group->get(McMemberRecord::mgid));
  const Result<> sent = socket_->send(peer_for(*common), encode_group_message(question));
  if (!sent) log_.detail("cannot ask for {}: {}", to_string(question.destination), sent.error().message);
}

void GroupMember::receive(const DatagramPeer& from, Bytes payload) {
  if (from.gid == port_.gid || !is_unicast(from.lid)) return;
  const auto message = decode_group_message(payload);
  const McMemberRecord* group = message ? best_shared(message->groups) : nullptr;
  if (!message || group == nullptr) {
    return log_.detail("{}: ignoring a datagram from {}: {}", to_string(port_.name), to_string(from.gid),
                       message ? "it names no group that we have joined" : "it is no ACM question or answer");
  }
  if (message->is_reply) {
    if (const auto subject = questions_.subject_of(message->transaction)) learn(*subject, from, *group);
    return;
  }

  const Address wanted = message->destination.folded();
  if (wanted == message->source.folded()) {
    // An announcement only corrects. Otherwise every member would hold the addresses of all others.
    if (claims_.find(wanted) != nullptr || questions_.is_open(wanted)) learn(wanted, from, *group);
    return;
  }
  if (own_.contains(wanted)) {
    if (log_.traces()) log_.detail("multicast request for {} from {}", to_string(wanted), to_string(from.gid));
    // The reply goes to the LID and SL that the question came from, so no path is needed from the SA.
    const DatagramPeer asker{from.gid, from.lid, from.qp, from.sl, group->get(McMemberRecord::rate)};
    const GroupMessage reply{
        .is_reply = true, .transaction = message->transaction, .groups = {group->get(McMemberRecord::mgid)}};
    const Result<> sent = socket_->send(asker, encode_group_message(reply));
    if (!sent) log_.detail("cannot answer {}: {}", to_string(from.gid), sent.error().message);
  }
  if (names_a_host(message->source)) learn(message->source, from, *group);
}

void GroupMember::learn(const Address& address, const DatagramPeer& owner, const McMemberRecord& group) {
  AddressClaim claim{owner.gid, sa_.loop().now(), questions_.is_open(address), std::nullopt};
  if (options_.multicast.gives_paths) {
    const SyntheticPath path{owner.gid,
                             owner.lid,
                             group.get(McMemberRecord::sl),
                             group.get(McMemberRecord::mtu),
                             group.get(McMemberRecord::rate),
                             group.get(McMemberRecord::lifetime)};
    claim.path = path.from(port_, pkey_);
  }
  claims_.note(address, claim);
  questions_.settle(address, owner.gid);
}

const McMemberRecord* GroupMember::best_shared(const std::vector<Gid>& theirs) const {
  const McMemberRecord* best = nullptr;
  for (const Gid& mgid : theirs) {
    for (const McMemberRecord* group : joined()) {
      if (group->get(McMemberRecord::mgid) == mgid) best = group;
    }
  }
  return best;
}

std::vector<const McMemberRecord*> GroupMember::joined() const {
  std::vector<const McMemberRecord*> groups;
  for (const Membership* membership : {&common_, own_speed_ ? &*own_speed_ : nullptr}) {
    if (membership != nullptr && membership->group()) groups.push_back(&*membership->group());
  }
  return groups;
}

}  // namespace ibx::acm
