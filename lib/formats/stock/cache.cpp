#include "formats/stock/cache.h"

#include <algorithm>
#include <numeric>

#include "formats/byte_stream.h"
#include "formats/stock/record_writer.h"

// Little-endian numbers and raw attributes, with no padding: a header, the nodes in print order, then the ports.
// A port is named by its key, which is its GUID and its number.
namespace ibx {
namespace {

constexpr uint32_t cache_magic = 0x8fe7832b, cache_version = 1;
constexpr size_t attribute_size = 64;
constexpr size_t least_node_size = 15 + 3 * attribute_size, port_record_size = 31 + attribute_size;

class CacheSink : public ByteWriter {
 public:
  void put_attribute(Bytes attribute) {
    put_bytes(attribute);
    put_zeros(attribute_size - attribute.size());
  }

  void put_key(const Graph& graph, std::optional<PortRef> port) {
    put(port ? graph.port(*port).guid : Guid{});
    put<PortNumber>(port ? port->port : 0);
  }
};

std::vector<PortRef> stored_ports(const Graph& graph, NodeIndex index) {
  std::vector<PortRef> stored;
  for (size_t number = 0; number < graph.node(index).ports.size(); ++number) {
    const PortRef port{index, static_cast<PortNumber>(number)};
    if (is_known(graph.port(port))) stored.push_back(port);
  }
  return stored;
}

Result<> encode_node(CacheSink& sink, const Graph& graph, NodeIndex index) {
  const Node& node = graph.node(index);
  const auto ports = stored_ports(graph, index);
  if (ports.size() > UINT8_MAX) return fail("node {} has more ports than a cache can hold", to_string(node.guid()));
  sink.put(node.is_switch() ? node.lid(0) : Lid{});
  sink.put<uint8_t>(node.is_switch() ? node.lmc(0) : 0);
  sink.put(node.switch_info.get(SwitchInfo::enhanced_port0));
  sink.put_attribute(node.switch_info.bytes);
  sink.put(node.guid());
  sink.put(node.type());
  sink.put(node.port_count());
  sink.put_attribute(node.info.bytes);
  sink.put_attribute(node.description.bytes);
  sink.put(static_cast<uint8_t>(ports.size()));
  for (const PortRef port : ports) sink.put_key(graph, port);
  return {};
}

void encode_port(CacheSink& sink, const Graph& graph, PortRef at) {
  const Node& node = graph.node(at.node);
  const Port& port = graph.port(at);
  sink.put_key(graph, at);
  sink.put<uint8_t>(0);  // the external number, which readers work out for themselves
  sink.put(node.lid(at.port));
  sink.put(node.lmc(at.port));
  sink.put_attribute(port.info.value_or(PortInfo()).set(PortInfo::m_key, 0).bytes);
  sink.put(node.guid());
  sink.put(port.peer.has_value());
  sink.put_key(graph, port.peer);
}

class CacheDecoder {
 public:
  explicit CacheDecoder(std::string_view bytes) : source_(bytes) {}

  Result<Topology> decode() {
    source_.get<uint32_t>();
    const auto version = source_.get<uint32_t>();
    const uint64_t node_count = source_.get<uint32_t>();
    const uint64_t port_count = source_.get<uint32_t>();
    const auto origin = source_.get<Guid>();
    const size_t max_hops = source_.get<uint32_t>();
    if (source_.ran_out()) return cut_off();
    if (version != cache_version) return fail("it has version {}, and only {} is known", version, cache_version);
    if (node_count * least_node_size + port_count * port_record_size > source_.left()) return cut_off();

    for (uint64_t count = 0; count < node_count; ++count) IBX_TRY(decode_node());
    std::ranges::sort(keys_);
    for (uint64_t count = 0; count < port_count; ++count) IBX_TRY(decode_port());
    if (source_.left() != 0) return fail("{} bytes follow its last port", source_.left());

    std::vector<NodeIndex> order(graph_.size());
    std::iota(order.rbegin(), order.rend(), 0);
    graph_.reorder(order);
    IBX_TRY(set_origin(origin));
    return Topology{.graph = std::move(graph_), .source = Source::cache, .max_hops = max_hops};
  }

 private:
  using Key = std::pair<Guid, PortNumber>;
  using KeyedNode = std::pair<Key, NodeIndex>;

  static Failed cut_off() { return fail("it is cut off"); }

  Key get_key() {
    const auto guid = source_.get<Guid>();
    return {guid, source_.get<PortNumber>()};
  }

  Result<> decode_node() {
    source_.take(4);  // the switch's LID, LMC and kind of port 0, which the attributes repeat
    const auto switch_info = source_.get_attribute<SwitchInfo>(attribute_size);
    const auto guid = source_.get<Guid>();
    const auto type = source_.get<NodeType>();
    const auto port_count = source_.get<PortNumber>();
    const auto info = source_.get_attribute<NodeInfo>(attribute_size);
    const auto description = source_.get_attribute<NodeDescription>(attribute_size);
    if (source_.ran_out()) return cut_off();
    if (guid != info.get(NodeInfo::guid) || type != info.get(NodeInfo::type) || type < NodeType::adapter ||
        type > NodeType::router || port_count != info.get(NodeInfo::port_count)) {
      return fail("the record of node {} contradicts itself", to_string(guid));
    }
    if (graph_.find(guid)) return fail("node {} is in it twice", to_string(guid));
    if (!graph_.has_room_for(port_count)) return fail("it passes {} nodes or {} ports", max_nodes, max_ports);
    const NodeIndex index = graph_.add(info);
    graph_.node(index).switch_info = switch_info;
    graph_.node(index).description = description;
    return decode_keys(index);
  }

  Result<> decode_keys(NodeIndex index) {
    Node& node = graph_.node(index);
    for (auto left = source_.get<uint8_t>(); left > 0; --left) {
      const Key key = get_key();
      if (source_.ran_out()) return cut_off();
      if (key.second > node.port_count()) return fail("node {} has no port {}", to_string(node.guid()), key.second);
      node.ports[key.second].guid = key.first;
      keys_.emplace_back(key, index);
    }
    return source_.ran_out() ? Result<>(cut_off()) : Result<>();
  }

  Result<> decode_port() {
    const Key key = get_key();
    source_.take(4);  // the external number, and the LID and LMC, which the attributes repeat
    auto info = source_.get_attribute<PortInfo>(attribute_size);
    const auto owner = graph_.find(source_.get<Guid>());
    const bool has_peer = source_.get<uint8_t>() != 0;
    const Key peer = get_key();
    if (source_.ran_out()) return cut_off();
    if (!owner || !std::ranges::binary_search(keys_, KeyedNode{key, *owner})) {
      return fail("port {} of {} belongs to no node", key.second, to_string(key.first));
    }
    const PortRef at{*owner, key.second};
    if (info.set(PortInfo::m_key, 0) != PortInfo()) graph_.port(at).info = info;
    return has_peer ? connect(at, peer) : Result<>();
  }

  Result<> connect(PortRef at, Key peer) {
    const std::span holders(std::ranges::lower_bound(keys_, peer, {}, &KeyedNode::first),
                            std::ranges::upper_bound(keys_, peer, {}, &KeyedNode::first));
    // The peer's key is ambiguous if two nodes share a port GUID. The cable is then connected when the record of its
    // other end is read.
    if (holders.size() > 1) return {};
    if (holders.size() == 1) {
      const PortRef far{holders.front().second, peer.second};
      if (graph_.port(at).peer == far) return {};
      if (far != at && at.port != 0 && far.port != 0 && !graph_.port(at).peer && !graph_.port(far).peer) {
        graph_.connect(at, far);
        return {};
      }
    }
    return fail("the cable at port {} of node {} has no matching end", at.port, to_string(graph_.node(at.node).guid()));
  }

  Result<> set_origin(Guid guid) {
    const auto index = graph_.find(guid);
    if (!index) return fail("it lacks node {}, from which it was made", to_string(guid));
    const Node& node = graph_.node(*index);
    const PortNumber entry = std::min(node.info.get(NodeInfo::local_port), node.port_count());
    graph_.set_origin({*index, node.is_switch() ? PortNumber{0} : entry});
    return {};
  }

  ByteReader source_;
  Graph graph_;
  std::vector<KeyedNode> keys_;
};

}  // namespace

bool looks_like_cache(std::string_view bytes) { return ByteReader(bytes).get<uint32_t>() == cache_magic; }

Result<std::string> encode_cache(const Graph& graph, size_t max_hops) {
  size_t port_count = 0;
  for (const Node& node : graph.nodes()) port_count += static_cast<size_t>(std::ranges::count_if(node.ports, is_known));
  CacheSink sink;
  sink.put(cache_magic);
  sink.put(cache_version);
  sink.put<uint32_t>(graph.size());
  sink.put(static_cast<uint32_t>(port_count));
  sink.put(graph.node(graph.origin().node).guid());
  sink.put(static_cast<uint32_t>(max_hops));
  for (NodeIndex index = graph.size(); index-- > 0;) IBX_TRY(encode_node(sink, graph, index));
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    for (const PortRef port : stored_ports(graph, index)) encode_port(sink, graph, port);
  }
  return sink.take();
}

Result<Topology> decode_cache(std::string_view bytes, std::string_view file_name) {
  if (!looks_like_cache(bytes)) {
    return fail("{}: not a file written by --cache; for a topology file, use --via sim:FILE", file_name);
  }
  auto fabric = CacheDecoder(bytes).decode();
  if (!fabric) return fail("{}: unusable cache: {}", file_name, fabric.error().message);
  return fabric;
}

Result<Topology> read_cache_file(const std::string& path) {
  const std::string bytes = IBX_TRY(read_file(path, max_cache_file_size));
  return decode_cache(bytes, path);
}

}  // namespace ibx
