#pragma once

#include "mad/smp.h"
#include "resolve/address_text.h"
#include "resolve/directory.h"
#include "sa/client.h"
#include "wire/sa_path.h"

namespace ibx {

// What the caller will send, which decides the kinds of address that will do.
enum class Reach : uint8_t {
  lid,       // MADs to QP 1, such as the performance agent's
  smp,       // a LID or any route; from a port that has planes, the same as `directed`
  directed,  // SMPs that must not depend on forwarding tables: all but a typed route is found by discovery
};

// Where an address leads.
struct Destination {
  SmpAddress smp;
  Endpoint endpoint;  // for QP 1; its LID is zero where only a route is known
  // The port itself, where finding it showed that: for the local port, a name or a discovery. A switch's is 0.
  std::optional<PortNumber> port;
};

// As the stock tools head their output: "Lid 5", "DR path slid 65535; dlid 65535; 0,1".
std::string stock_text(const SmpAddress& address);

// Where SMPs for a LID go: to that LID or, from a port that has planes, along a route that discovery finds.
Result<SmpAddress> smp_address_of(Engine& engine, Lid lid);

struct ResolverOptions {
  SaSettings sa;
  const NodeNameMap* names = nullptr;  // must outlive the resolver
  bool for_change = false;             // a short name is then refused if it could also mean a silent adapter
};

// From what a person types to where MADs go. GUIDs, GIDs and names are asked of the port's SA; where there is none,
// they are found by discovery. For one-shot commands: it runs the loop.
class Resolver {
 public:
  Resolver(Engine& engine, Reach reach, const ResolverOptions& options = {});

  Result<Destination> resolve(std::string_view text, AddressForm form = AddressForm::by_spelling);
  Result<Destination> resolve(const TypedAddress& address);
  // The port that the engine has open.
  [[nodiscard]] Result<Destination> local_port() const;

 private:
  using Search = std::function<Result<EndPort>(const Directory&)>;

  Result<Destination> find(Lid lid);
  Result<Destination> find(Guid guid);
  Result<Destination> find(const Gid& gid);
  Result<Destination> find(const NodeName& name);
  [[nodiscard]] Result<Destination> find(const Route& route) const;
  Result<Destination> find(const CombinedRoute& combined);
  Result<Destination> find_without_link(const TypedAddress& address);

  [[nodiscard]] Search search_for(const NodeName& name) const;
  SaResult<PathRecord> path_to(const Gid& gid);
  Result<Destination> search_node_records(const Search& search);
  Result<Destination> search_without_sa(const Search& search, const SaFailure& why);
  Result<Destination> search_fabric(const Search& search);

  Engine& engine_;
  Reach reach_;
  SaClient sa_;
  const NodeNameMap* names_;
  bool for_change_;
};

}  // namespace ibx
