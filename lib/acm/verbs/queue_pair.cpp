#include <cerrno>
#include <cstring>
#include <deque>
#include <numeric>

#include "acm/verbs/ibverbs.h"
#include "port/transport.h"

namespace ibx::acm {
namespace {

constexpr uint32_t receive_depth = 512, send_depth = 256;
constexpr uint64_t send_request = receive_depth;  // a receive's id is the index of its buffer
constexpr size_t largest_datagram = 4096;
constexpr int completions_per_poll = 32;

ibv_gid as_verbs_gid(const Gid& gid) {
  ibv_gid converted{};
  std::memcpy(converted.raw, gid.bytes().data(), sizeof converted.raw);
  return converted;
}

// Most calls return their errno.
Result<> verbs_status(int status, std::string_view failure) {
  if (status == 0) return {};
  if (status > 0) errno = status;
  return fail_errno(std::string(failure));
}

class QueuePair final : public DatagramSocket {
 public:
  QueuePair(ibv_pd& domain, PortNumber port, Listener listener)
      : domain_(domain), port_(port), listener_(std::move(listener)) {}
  QueuePair(const QueuePair&) = delete;
  QueuePair& operator=(const QueuePair&) = delete;
  ~QueuePair() override { detach(); }

  Result<> open(EventLoop& loop, uint16_t pkey_index) {
    IBX_TRY(create());
    IBX_TRY(make_ready(pkey_index));
    std::vector<uint64_t> all(receive_depth);
    std::iota(all.begin(), all.end(), 0);
    IBX_TRY(post_receives(all));
    IBX_TRY(verbs_status(ibv_req_notify_cq(completions_.get(), 0), "cannot watch for datagrams"));
    watch_ = loop.watch_readable(channel_->fd, [this] {
      const Result<> taken = take_completions();
      if (taken) return;
      listener_.broke(taken.error());
      watch_.reset();
    });
    return {};
  }

  Result<> attach(const DatagramPeer& group) override {
    if (group_ && group_->gid == group.gid && group_->lid == group.lid) return {};
    detach();
    const ibv_gid gid = as_verbs_gid(group.gid);
    IBX_TRY(verbs_status(ibv_attach_mcast(pair_.get(), &gid, raw(group.lid)), "cannot attach to the group"));
    group_ = group;
    return {};
  }

  Result<> send(const DatagramPeer& to, const Mad& message) override {
    if (sending_.size() == send_depth) return fail("the send queue is full");
    ibv_ah_attr route{.grh = {.dgid = as_verbs_gid(to.gid)},
                      .dlid = raw(to.lid),
                      .sl = to.sl,
                      .static_rate = to.rate,
                      .is_global = 1,
                      .port_num = port_};
    AddressHandle address(ibv_create_ah(&domain_, &route));
    if (!address) return fail_errno("cannot make an address handle");

    Mad& copy = buffers_.sends[sends_made_ % send_depth] = message;
    ibv_sge piece = piece_of(copy);
    ibv_send_wr request{.wr_id = send_request, .sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND};
    request.wr.ud = {address.get(), to.qp, well_known_qkey};
    ibv_send_wr* refused = nullptr;
    IBX_TRY(verbs_status(ibv_post_send(pair_.get(), &request, &refused), "cannot send"));
    ++sends_made_;
    sending_.push_back(std::move(address));
    return {};
  }

 private:
  using AddressHandle = VerbsHandle<ibv_ah, ibv_destroy_ah>;

  struct Arrival {
    ibv_grh header;
    Mad message;
  };
  struct Buffers {
    std::array<Arrival, receive_depth> receives;
    // A datagram larger than its buffer would stop the queue pair. So every receive has this shared buffer as its
    // second part, for the excess.
    std::array<uint8_t, largest_datagram> overflow;
    std::array<Mad, send_depth> sends;
  };

  Result<> create() {
    channel_.reset(ibv_create_comp_channel(domain_.context));
    if (!channel_) return fail_errno("cannot make a completion channel");
    IBX_TRY(never_wait_on(channel_->fd));
    completions_.reset(ibv_create_cq(domain_.context, receive_depth + send_depth, nullptr, channel_.get(), 0));
    if (!completions_) return fail_errno("cannot make a completion queue");
    constexpr unsigned access = IBV_ACCESS_LOCAL_WRITE;
    memory_.reset(ibv_reg_mr(&domain_, &buffers_, sizeof buffers_, access));
    if (!memory_) return fail_errno("cannot lock memory (see ulimit -l)");
    ibv_qp_init_attr wanted{
        .send_cq = completions_.get(),
        .recv_cq = completions_.get(),
        .cap = {.max_send_wr = send_depth, .max_recv_wr = receive_depth, .max_send_sge = 1, .max_recv_sge = 2},
        .qp_type = IBV_QPT_UD,
        .sq_sig_all = 1};
    pair_.reset(ibv_create_qp(&domain_, &wanted));
    if (!pair_) return fail_errno("cannot make a queue pair");
    return {};
  }

  Result<> make_ready(uint16_t pkey_index) {
    const auto move_to = [&](ibv_qp_state state, int with, std::string_view failure) {
      ibv_qp_attr values{.qp_state = state, .qkey = well_known_qkey, .pkey_index = pkey_index, .port_num = port_};
      return verbs_status(ibv_modify_qp(pair_.get(), &values, IBV_QP_STATE | with), failure);
    };
    IBX_TRY(move_to(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
                    "cannot set the group's Q_Key, which takes CAP_NET_RAW"));
    IBX_TRY(move_to(IBV_QPS_RTR, 0, "cannot start receiving"));
    return move_to(IBV_QPS_RTS, IBV_QP_SQ_PSN, "cannot start sending");
  }

  template <typename Buffer>
  ibv_sge piece_of(Buffer& buffer) const {
    return {reinterpret_cast<uintptr_t>(&buffer), sizeof buffer, memory_->lkey};
  }

  Result<> post_receives(const std::vector<uint64_t>& indexes) {
    if (indexes.empty()) return {};
    std::vector<std::array<ibv_sge, 2>> pieces(indexes.size());
    std::vector<ibv_recv_wr> chain(indexes.size());
    for (size_t i = 0; i < chain.size(); ++i) {
      pieces[i] = {piece_of(buffers_.receives[indexes[i]]), piece_of(buffers_.overflow)};
      chain[i] = {indexes[i], i + 1 < chain.size() ? &chain[i + 1] : nullptr, pieces[i].data(), 2};
    }
    ibv_recv_wr* refused = nullptr;
    return verbs_status(ibv_post_recv(pair_.get(), chain.data(), &refused), "cannot receive");
  }

  // Receive buffers are posted again only after the loop, so that a flood of datagrams cannot keep it running.
  Result<> take_completions() {
    ibv_cq* queue = nullptr;
    void* unused = nullptr;
    if (ibv_get_cq_event(channel_.get(), &queue, &unused) != 0) {
      return errno == EAGAIN || errno == EINTR ? Result<>() : fail_errno("cannot read completions");
    }
    ibv_ack_cq_events(queue, 1);
    IBX_TRY(verbs_status(ibv_req_notify_cq(queue, 0), "cannot watch for datagrams"));

    std::vector<uint64_t> used;
    std::array<ibv_wc, completions_per_poll> batch{};
    for (int count = completions_per_poll; count == completions_per_poll;) {
      count = ibv_poll_cq(queue, completions_per_poll, batch.data());
      if (count < 0) return fail("cannot read completions");
      for (const ibv_wc& done : std::span(batch.data(), count)) {
        if (done.status != IBV_WC_SUCCESS) return fail("the queue pair stopped: {}", ibv_wc_status_str(done.status));
        if (done.wr_id == send_request) {
          sending_.pop_front();
        } else {
          deliver(done);
          used.push_back(done.wr_id);
        }
      }
    }
    return post_receives(used);
  }

  // A datagram with no global route header is dropped, since only that header has the sender's GID.
  void deliver(const ibv_wc& done) {
    if ((done.wc_flags & IBV_WC_GRH) == 0 || done.byte_len < sizeof(ibv_grh)) return;
    const Arrival& arrival = buffers_.receives[done.wr_id];
    listener_.received({Gid::from_bytes(arrival.header.sgid.raw), Lid{done.slid}, done.src_qp, done.sl},
                       Bytes(arrival.message.bytes).first(std::min(done.byte_len - sizeof(ibv_grh), Mad::size)));
  }

  void detach() {
    if (!group_) return;
    const ibv_gid gid = as_verbs_gid(group_->gid);
    ibv_detach_mcast(pair_.get(), &gid, raw(group_->lid));
    group_.reset();
  }

  ibv_pd& domain_;
  PortNumber port_;
  Listener listener_;
  Buffers buffers_{};
  VerbsHandle<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
  VerbsHandle<ibv_cq, ibv_destroy_cq> completions_;
  VerbsHandle<ibv_mr, ibv_dereg_mr> memory_;
  std::deque<AddressHandle> sending_;  // sends complete in order
  VerbsHandle<ibv_qp, ibv_destroy_qp> pair_;
  uint64_t sends_made_ = 0;
  std::optional<DatagramPeer> group_;
  std::unique_ptr<Task> watch_;
};

}  // namespace

Result<std::unique_ptr<DatagramSocket>> open_queue_pair(EventLoop& loop, ibv_pd& domain, PortNumber port,
                                                        uint16_t pkey_index, DatagramSocket::Listener listener) {
  auto pair = std::make_unique<QueuePair>(domain, port, std::move(listener));
  IBX_TRY(pair->open(loop, pkey_index));
  return pair;
}

}  // namespace ibx::acm
