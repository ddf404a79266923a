#include "port/umad_file.h"

#include <fcntl.h>
#include <infiniband/umad.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>

#include "wire/class_facts.h"

namespace ibx {
namespace {

constexpr size_t umad_header_size = sizeof(ib_user_mad_t);

// libibumad adds umad_size() to each length. That is the size of the short header unless umad_open_port was called, and
// we use the long header without calling it.
int length_for_libibumad(size_t with_header) { return static_cast<int>(with_header - umad_size()); }

ib_user_mad_t header_for(const Endpoint& to, uint16_t pkey_index, bool smp) {
  ib_user_mad_t header{};
  if (smp) {
    umad_set_addr(&header, raw(to.lid), 0, 0, 0);
    return header;
  }
  umad_set_addr(&header, raw(to.lid), static_cast<int>(to.qp), to.sl, static_cast<int>(to.qkey));
  header.addr.pkey_index = pkey_index;
  if (to.gid) {
    ib_mad_addr_t global{};
    global.hop_limit = 0xff;
    std::memcpy(global.gid, to.gid->bytes().data(), sizeof global.gid);
    umad_set_grh(&header, &global);
  }
  return header;
}

Endpoint sender_of(const ib_mad_addr_t& address) {
  Endpoint from{.lid = Lid{be16toh(address.lid)}, .sl = address.sl, .qp = be32toh(address.qpn)};
  if (address.grh_present != 0) from.gid = Gid::from_bytes(address.gid);
  return from;
}

}  // namespace

// Not umad_open_port: that cannot find umad64 and above, hides the cause of a failure, and caches a missing module.
Result<std::unique_ptr<UmadFile>> UmadFile::open(const std::string& path, const std::string& port) {
  Descriptor descriptor(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (descriptor && ioctl(descriptor.get(), IB_USER_MAD_ENABLE_PKEY, nullptr) == 0) {
    return std::make_unique<UmadFile>(std::move(descriptor), port);
  }
  switch (errno) {
    case EACCES:
      return fail("{}: no permission to open {}; run as root, or give this user access with a udev rule", port, path);
    case EPERM:
      return fail("{}: no permission to open {} from this network namespace or cgroup; run on the host", port, path);
    case ENOENT:
      return fail("{}: {} does not exist; mount devtmpfs on /dev, or pass the device into the container", port, path);
    case ENXIO:
      return fail("{}: no device is behind {}; its driver may be restarting, so try again", port, path);
    default:
      return fail_errno(fmt::format("{}: cannot open {}", port, path));
  }
}

// Any agent gets the replies to its own requests. With `served` it also gets others' requests of that method.
Result<uint32_t, int> UmadFile::register_agent(MadClass mad_class, std::optional<Method> served,
                                               std::optional<uint32_t> oui) {
  const ClassFacts facts = facts_of(mad_class);
  umad_reg_attr wanted{};
  wanted.mgmt_class = raw(mad_class);
  wanted.mgmt_class_version = facts.version;
  wanted.oui = oui.value_or(facts.oui);
  wanted.rmpp_version = facts.rmpp ? 1 : 0;
  if (served) wanted.method_mask[raw(*served) / 64] = uint64_t{1} << raw(*served) % 64;
  uint32_t agent = 0;
  if (const int error = umad_register2(fd(), &wanted, &agent); error != 0) return tl::unexpected(error);
  return agent;
}

Result<uint32_t, int> UmadFile::agent_for(MadClass mad_class) {
  for (const auto& [served, agent] : agents_) {
    if (served == mad_class) return agent;
  }
  return agents_.emplace_back(mad_class, IBX_TRY(register_agent(mad_class))).second;
}

bool UmadFile::lacks_qp0() {
  const auto agent = agent_for(MadClass::directed_smp);
  return !agent && agent.error() == EPROTONOSUPPORT;
}

Result<> UmadFile::serve(MadClass mad_class, Method method, std::optional<uint32_t> oui) {
  if (served_.contains({mad_class, method})) return {};
  const std::string what = describe_requests(mad_class, method);
  if (is_response(method)) return fail("{}: cannot register for {}: that method is a response", port_, what);
  const auto agent = register_agent(mad_class, method, oui);
  if (!agent && agent.error() == EINVAL) return fail("{}: another program already takes {}", port_, what);
  if (!agent) return fail("{}: cannot register for {}: {}", port_, what, std::strerror(agent.error()));
  served_.emplace(mad_class, method);
  return {};
}

// Tested by registering an agent. The error from a write does not tell: older kernels give EINVAL both for a removed
// device and for a bad address.
bool UmadFile::removed() {
  const auto probe = register_agent(MadClass::performance);
  if (probe) umad_unregister(fd(), static_cast<int>(*probe));
  return !probe && probe.error() == EPIPE;
}

Error UmadFile::removal() const {
  return {fmt::format("{} is gone: its device was removed or reset, or its driver unloaded", port_)};
}

Result<void, int> UmadFile::send(const Endpoint& to, uint16_t pkey_index, const Mad& mad, Duration listen) {
  const MadClass mad_class = mad.get(Mad::mad_class);
  const auto agent = static_cast<int>(IBX_TRY(agent_for(mad_class)));
  const ib_user_mad_t header = header_for(to, pkey_index, is_smp(mad_class));
  alignas(ib_user_mad_t) std::array<uint8_t, umad_header_size + Mad::size> packet{};
  std::memcpy(packet.data(), &header, umad_header_size);
  std::memcpy(packet.data() + umad_header_size, mad.bytes.data(), Mad::size);
  const auto timeout_ms = static_cast<int>(std::min<int64_t>(to_milliseconds(listen), INT_MAX));
  while (umad_send(fd(), agent, packet.data(), length_for_libibumad(packet.size()), timeout_ms, 0) < 0) {
    if (errno != EINTR) return tl::unexpected(errno);
  }
  return {};
}

Result<std::optional<UmadFile::Message>> UmadFile::receive() {
  // Frees the memory that a large table needed.
  if (inbox_.size() != umad_header_size + Mad::size) inbox_ = std::vector<uint8_t>(umad_header_size + Mad::size);
  while (true) {
    int length = length_for_libibumad(inbox_.size());
    const bool got = umad_recv(fd(), inbox_.data(), &length, 0) >= 0;
    if (!got && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (!got && errno == EIO) return Failed(removal());
    if (!got && errno != ENOSPC) return fail_errno(fmt::format("cannot read from {}", port_));
    ib_user_mad_t header{};
    std::memcpy(&header, inbox_.data(), umad_header_size);
    if (got) {
      const size_t size = static_cast<size_t>(length) + umad_size();
      // A status is the kernel's notice of a timeout. The engine keeps its own deadlines, as some notices never come.
      if (header.status != 0 || size < umad_header_size + Mad::header_size) return Message();
      const Bytes bytes = Bytes(inbox_).first(size).subspan(umad_header_size);
      return Message{sender_of(header.addr), header.addr.pkey_index, bytes};
    }
    // A message cannot be skipped: it stays at the head of the queue until it is read whole.
    if (header.length <= inbox_.size() || header.length > max_reply_size) {
      return fail("{}: a reply of {} bytes is past the limit of {} MiB", port_, header.length,
                  max_reply_size / mebibyte);
    }
    inbox_.resize(header.length);
  }
}

}  // namespace ibx
