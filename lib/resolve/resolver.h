#pragma once

#include "mad/smp.h"
#include "model/snapshot.h"
#include "resolve/address_text.h"
#include "resolve/directory.h"
#include "sa/client.h"
#include "wire/sa_path.h"

namespace ibx {

// What the caller will send, which decides the kinds of address that will do.
enum class Reach : uint8_t {
  lid,       // MADs to QP 1, such as the performance agent's
  smp,       // a LID or any route; from a port that has planes, the same as `directed`
  directed,  // SMPs that must not depend on forwarding tables, so that every address becomes a route
};

// Where an address leads.
struct Destination {
  SmpAddress smp;
  Endpoint endpoint;  // for QP 1; its LID is zero where only a route is known
  // The port itself, where finding it showed that: for the local port, a name or a discovery. A switch's is 0.
  std::optional<PortNumber> port;
  std::string name;  // where it was found by one
};

// As the stock tools head their output: "Lid 5", "DR path slid 65535; dlid 65535; 0,1".
std::string stock_text(const SmpAddress& address);

// Where SMPs for a LID go: to that LID or, from a port that has planes, along a route that discovery finds.
Result<SmpAddress> smp_address_of(Engine& engine, Lid lid);

struct ResolverOptions {
  SaSettings sa;
  const NodeNameMap* names = nullptr;  // must outlive the resolver
  // A short name is then refused if it could also mean a silent adapter, and a route is found only by discovery.
  bool for_change = false;
  const Topology* topology = nullptr;  // takes the place of a discovery; must outlive the resolver
};

// From what a person types to where MADs go. GUIDs, GIDs and names are asked of the port's SA; where there is none,
// they are found by discovery. For one-shot commands: it runs the loop.
class Resolver {
 public:
  Resolver(Engine& engine, Reach reach, const ResolverOptions& options = {});

  Result<Destination> resolve(std::string_view text, AddressForm form = AddressForm::by_spelling);
  Result<Destination> resolve(const TypedAddress& address);
  // For commands that only read: a host's name means each of its adapters, in order of name.
  Result<std::vector<Destination>> resolve_all(const TypedAddress& address);
  // The port that the engine has open.
  [[nodiscard]] Result<Destination> local_port() const;

 private:
  using Destinations = Result<std::vector<Destination>>;
  struct Search {
    TypedAddress address;
    bool takes_host = false;
  };

  Result<Destination> find(Lid lid);
  Result<Destination> find(Guid guid);
  Result<Destination> find(const Gid& gid);
  Result<Destination> find(const NodeName& name);
  [[nodiscard]] Result<Destination> find(const Route& route) const;
  Result<Destination> find(const CombinedRoute& combined);
  Result<Destination> find_without_link(const TypedAddress& address);

  SaResult<PathRecord> path_to(const Gid& gid);
  Result<std::vector<EndPort>> search_in(const Directory& directory, const Search& search);
  Destinations search_anywhere(const Search& search);
  Destinations search_node_records(const Search& search);
  Destinations search_without_sa(const Search& search, const SaFailure& why);
  Destinations search_for_route(const Search& search);
  Destinations search_topology(const Topology& topology, const Search& search);
  Destinations search_fabric(const Search& search);

  Engine& engine_;
  Reach reach_;
  SaClient sa_;
  NodeNameMap no_names_;
  const NodeNameMap& names_;
  bool for_change_;
  const Topology* topology_;
};

}  // namespace ibx
