#include "applets/common/fabric_options.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "applets/common/process_arguments.h"
#include "base/file.h"
#include "base/text.h"
#include "mad/key_ring.h"
#include "port/traced_transport.h"

namespace ibx::applets {

namespace {

std::vector<std::string> vias_listed_in(std::string_view list) {
  std::vector<std::string> listed;
  for (const std::string_view part : split(list, ',')) {
    if (!trim(part).empty()) listed.emplace_back(trim(part));
  }
  return listed;
}

}  // namespace

void ViaOption::declare(CommandLine& line) {
  line.option("--via", "PORT", "DEVICE[:PORT], a port GUID, 'all', or 'sim[:pod|:xdr|:fattree:K|:FILE[@NODE]]'; or a,b",
              [this](std::string_view value) -> Result<> {
                // A file's name may have a comma.
                const bool is_one_file =
                    value.starts_with("sim:") && path_exists(std::string(value.substr(4, value.rfind('@') - 4)));
                const auto listed = is_one_file ? std::vector{std::string(value)} : vias_listed_in(value);
                if (listed.empty()) return usage_error("the value is empty");
                typed_.insert(typed_.end(), listed.begin(), listed.end());
                return {};
              });
}

std::vector<std::string> ViaOption::values() const {
  const char* const variable = std::getenv("IBX_VIA");
  return typed() || variable == nullptr ? typed_ : vias_listed_in(variable);
}

void FabricOptions::declare(CommandLine& line) {
  // As with the stock tools, a file that this user may not read is passed over: it can hold keys.
  if (access(IbdiagConfig::default_path, R_OK) == 0) default_config_ = config_.load(IbdiagConfig::default_path);
  via_.declare(line);
  line.option("-C,--Ca,--Card", "DEVICE", "Local device to use", [this](std::string_view device) {
    config_.device = device;
    stock_port_typed_ = true;
    return Result<>();
  });
  line.option("-P,--Port", "NUMBER", "Local port to use", [this](std::string_view number) -> Result<> {
    config_.port = parse_number<PortNumber>(number);
    stock_port_typed_ = true;
    if (!config_.port) return usage_error("'{}' is not a port number", number);
    return {};
  });
  line.option("-z,--config", "FILE", "Read settings from FILE, in the format of ibdiag.conf",
              [this](std::string_view path) { return config_.load(std::string(path)); });
  line.number("-t,--timeout", "MS", "How long to listen for each reply (default: 1000)", config_.timeout_ms, 1);
  line.number("-r,--retries", "COUNT", "How often to ask again (default: 5)", retries_);
  line.option("-y,--m_key", "KEY", "M_Key for SMPs; anything but a number asks for it",
              [this](std::string_view typed) -> Result<> {
                config_.m_key = IBX_TRY(read_key(typed, "M_Key"));
                m_key_typed_ = true;
                return {};
              });
  line.option("--keys", "DIR", "Take each port's keys from OpenSM's cache folder, or from a copy of it",
              [this](std::string_view folder) -> Result<> {
                if (folder.empty()) return usage_error("the folder's name is empty");
                key_folders_.emplace_back(folder);
                return {};
              });
  line.number("-Y,--pkey-idx", "INDEX", "Entry of the local P_Key table for all but SMPs", pkey_index_);
  line.flag("-e,--errors", "Show each MAD that comes back with an error", show_errors_);
  line.flag("-v,--verbose", "", [this] { ++verbosity_; });
  line.flag("-d,--debug", "Show the header of each MAD sent and received", trace_);
}

Result<std::vector<std::string>> FabricOptions::vias() const {
  if (!default_config_) return Failed(default_config_.error());
  if (m_key_typed_ && !key_folders_.empty()) return usage_error("give either --keys or -y, not both");
  if (via_.typed() && stock_port_typed_) return usage_error("give either --via or -C and -P, not both");
  std::vector<std::string> named = stock_port_typed_ ? std::vector<std::string>() : via_.values();
  const PortNumber number = config_.port.value_or(0);  // to the stock tools, 0 is any port
  if (named.empty() && number != 0) named.push_back(fmt::format("{}:{}", config_.device, number));
  if (named.empty() && !config_.device.empty()) named.push_back(config_.device);
  return named;
}

std::vector<std::string> FabricOptions::options_for_advice(const std::string& via) const {
  std::vector<std::string> words;
  if (!via.empty()) words = {"--via", via};
  for (const std::string& folder : key_folders_) words.insert(words.end(), {"--keys", folder});
  if (m_key_typed_) words.insert(words.end(), {"-y", "ask"});
  return words;
}

EngineOptions FabricOptions::final_engine_options() const {
  EngineOptions options = engine_;
  if (config_.timeout_ms.value_or(0) > 0) options.timeout = std::chrono::milliseconds(*config_.timeout_ms);
  if (retries_) options.retries = *retries_;
  options.m_key = config_.m_key;
  if (m_key_typed_) return options;
  options.key_folders = key_folders_;
  if (key_folders_.empty() && !config_.key_folder.empty()) options.key_folders = {config_.key_folder};
  options.default_key_folder = opensm_cache_folder();
  return options;
}

Result<Connection> FabricOptions::connect_to(EventLoop& loop, PortChoice choice, EngineOptions options) const {
  if (!choice.port) options.default_key_folder.clear();  // a simulation may have a real fabric's GUIDs
  if (choice.port) choice.port->chosen_pkey_index = pkey_index_;
  for (LocalPort& other : choice.others) other.chosen_pkey_index = pkey_index_;
  Connection connection = IBX_TRY(connect(loop, choice, options));
  if (pkey_index_) IBX_TRY(connection.transport->port().check_pkey_index(*pkey_index_));
  IBX_TRY(connection.engine->keys().reload(loop.now()));
  return connection;
}

Result<Connection> FabricOptions::reopen(EventLoop& loop, const std::string& via, const EngineOptions& options) const {
  const std::vector<PortChoice> choices = IBX_TRY(choose_ports({&via, 1}, LocalPorts(), {needs_.smps, needs_.link}));
  return connect_to(loop, choices.front(), options);
}

Result<std::vector<Connection>> FabricOptions::open(const Context& context) {
  const std::vector<std::string> named = IBX_TRY(vias());
  const bool takes_all = std::find(named.begin(), named.end(), "all") != named.end();
  std::vector<Connection> connections;
  const std::vector<PortChoice> choices = IBX_TRY(choose_ports(named, LocalPorts(), needs_));
  const bool can_wait = needs_.waits && std::ranges::all_of(choices, [](const auto& one) { return !!one.missed; });
  for (const PortChoice& choice : choices) {
    Result<Connection> connection = connect_to(context.loop, choice, final_engine_options());
    if (!connection && !takes_all && !choice.missed) return Failed(connection.error());
    if (!connection) {
      context.report("passing over " + connection.error().message);
      missed_ports_.push_back(choice.via);
      context.missed_a_port = true;
      continue;
    }
    for (const std::string& note : connection->notes) context.report(note);
    if (trace_ || show_errors_) {
      const EngineOptions options = connection->engine->options();
      connection->engine.reset();
      connection->transport = traced(std::move(connection->transport), trace_ ? Trace::all : Trace::errors,
                                     [&context](std::string_view line) { context.report(line); });
      connection->engine = std::make_unique<Engine>(context.loop, *connection->transport, options);
    }
    connections.push_back(*std::move(connection));
  }
  if (connections.empty() && !can_wait) return fail("no port could be opened");
  spare_ports_ = keep_distinct_fabrics(connections);
  return connections;
}

Result<Connection> FabricOptions::open_one(const Context& context, std::string_view because) {
  std::vector<Connection> connections = IBX_TRY(open(context));
  std::vector<std::string> opened(connections.size());
  std::ranges::transform(connections, opened.begin(), &Connection::via);
  IBX_TRY(check_one_fabric(opened, because));
  if (missed_ports_.empty()) return std::move(connections.front());
  return fail("exactly one fabric is needed to {}, but {} may lead to another; choose one with --via", because,
              join(missed_ports_, " and "));
}

Result<> check_one_fabric(std::span<const std::string> vias, std::string_view because) {
  if (vias.size() == 1) return {};
  return usage_error("exactly one fabric is needed to {}, but {} are separate fabrics; choose one with --via", because,
                     join(vias, " and "));
}

Result<uint64_t> read_key(std::string_view typed, std::string_view key_name) {
  if (const auto key = parse_u64(typed)) {
    erase_from_process_arguments(typed);
    return *key;
  }
  const char* const entered = getpass(fmt::format("{}: ", key_name).c_str());
  if (const auto key = parse_u64(trim(entered != nullptr ? entered : ""))) return *key;
  return usage_error("the {} must be a number", key_name);
}

}  // namespace ibx::applets
