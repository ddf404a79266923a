#include "fabric/lid_audit.h"

#include "mad/smp.h"

namespace ibx {

LidAudit::LidAudit(Engine& engine, const Graph& graph, std::span<const PortRef> ports, std::function<void(bool)> done)
    : engine_(engine), done_(std::move(done)), unanswered_(ports.size()) {
  for (const PortRef port : ports) {
    const Request request = smp_get(SmpAddress::by_lid(graph.node(port.node).lid(port.port)), NodeInfo::id);
    requests_.push_back(engine.submit(request, [this, expected = graph.port(port).guid](const MadResult<Reply>& reply) {
      if (reply && smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid) != expected) moved_ = true;
      if (--unanswered_ == 0) std::exchange(done_, nullptr)(moved_);
    }));
  }
}

LidAudit::~LidAudit() {
  for (const RequestId request : requests_) engine_.cancel(request);
}

}  // namespace ibx
