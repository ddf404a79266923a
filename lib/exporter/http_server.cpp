#include "exporter/http_server.h"

#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/write.hpp>

#include "base/asio_loop.h"
#include "base/text.h"
#include "exporter/http_request.h"

namespace ibx {
namespace {

using asio::ip::tcp;

struct PageSource {
  MetricsServer::Source page;
  bool gzip_was_asked_for = false;  // since the last sweep
};

// One connection: a request, its response, and the close. Only its own pending operation keeps it alive.
class HttpClient : public std::enable_shared_from_this<HttpClient> {
 public:
  HttpClient(EventLoop& loop, tcp::socket socket, PageSource& source)
      : socket_(std::move(socket)), source_(source), deadline_(loop) {
    close_after(MetricsServer::request_time_limit);
  }

  // Reading goes on after the response: closing with bytes unread would reset the connection and cut it short.
  void read() {
    socket_.async_read_some(asio::buffer(buffer_), [self = shared_from_this()](std::error_code error, size_t size) {
      if (!error && self->socket_.is_open()) self->on_bytes({self->buffer_.data(), size});
    });
  }

  void close() {
    std::error_code ignored;
    socket_.close(ignored);
    deadline_.cancel();
  }

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  [[nodiscard]] bool is_being_served() const { return page_.has_value(); }

 private:
  void close_after(Duration limit) {
    deadline_.start_after(limit, [this] { close(); });
  }

  void on_bytes(std::string_view bytes) {
    if (!head_.empty()) {
      discarded_ += bytes.size();
      if (discarded_ <= max_http_request_size) read();
    } else if (const std::optional<HttpDecision> decision = reader_.feed(bytes)) {
      respond(*decision);
    } else {
      read();
    }
  }

  void respond(HttpDecision decision) {
    if (decision.answer == HttpAnswer::metrics) page_.emplace(source_.page());
    source_.gzip_was_asked_for |= decision.gzip;
    close_after(MetricsServer::response_time_limit);
    begin_sending(decision);
  }

  // Compression goes in steps, between which the sweeps get their replies.
  void begin_sending(HttpDecision decision) {
    if (!socket_.is_open()) return;
    if (page_ && decision.gzip && !page_->compress_some()) {
      asio::post(socket_.get_executor(), [self = shared_from_this(), decision] { self->begin_sending(decision); });
      return;
    }
    head_ = http_response(decision, page_ ? page_->size() : 0);
    if (!carries_metrics(decision)) page_.reset();
    std::error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    send(head_);
  }

  void send(std::string_view piece) {
    asio::async_write(
        socket_, asio::buffer(piece), [self = shared_from_this()](std::error_code error, size_t /*size*/) {
          const std::string_view next = !error && self->page_ ? self->page_->next_piece() : std::string_view();
          if (!next.empty()) return self->send(next);
          self->page_.reset();
          if (!error) self->socket_.shutdown(tcp::socket::shutdown_send, error);
          if (!error) self->read();
        });
  }

  tcp::socket socket_;
  PageSource& source_;
  Timer deadline_;
  std::array<char, 2048> buffer_{};
  HttpRequestReader reader_;
  std::string head_;
  std::optional<MetricsPage> page_;
  size_t discarded_ = 0;
};

class AsioMetricsServer final : public MetricsServer {
 public:
  AsioMetricsServer(AsioLoop& loop, Source source)
      : loop_(loop), source_{std::move(source)}, acceptor_(loop.context()), pause_(loop), next_step_(loop) {}

  ~AsioMetricsServer() override {
    for (const auto& client : clients_) {
      if (const auto alive = client.lock()) alive->close();
    }
  }

  std::error_code open(const ListenAddress& address) {
    std::error_code error;
    const tcp::endpoint endpoint(asio::ip::make_address(address.host, error), address.port);
    if (!error) acceptor_.open(endpoint.protocol(), error);
    if (!error) acceptor_.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    if (!error) address_ = {address.host, acceptor_.local_endpoint(error).port()};
    if (!error) accept();
    return error;
  }

  [[nodiscard]] ListenAddress address() const override { return address_; }

  void prepare() override {
    if (std::exchange(source_.gzip_was_asked_for, false)) last_gzip_scrape_ = loop_.now();
    if (!last_gzip_scrape_ || loop_.now() > *last_gzip_scrape_ + gzip_remembered_for) return;
    coming_page_.emplace(source_.page());
    compress_coming_page();
  }

 private:
  // Longer than any usual scrape interval.
  static constexpr Duration gzip_remembered_for = std::chrono::minutes(5);

  void compress_coming_page() {
    if (!coming_page_ || coming_page_->compress_some()) return coming_page_.reset();
    next_step_.start_after({}, [this] { compress_coming_page(); });
  }

  void accept() {
    acceptor_.async_accept([this, alive = std::weak_ptr(alive_)](std::error_code error, tcp::socket socket) {
      if (alive.expired()) return;
      // Out of descriptors, accepting fails at once, and would spin.
      if (error) return pause_.start_after(std::chrono::milliseconds(100), [this] { accept(); });
      make_room();
      const auto client = std::make_shared<HttpClient>(loop_, std::move(socket), source_);
      clients_.push_back(client);
      client->read();
      accept();
    });
  }

  // Idle connections must not keep Prometheus out, nor cut off a scrape under way.
  void make_room() {
    std::erase_if(clients_, [](const auto& client) { return client.expired() || !client.lock()->is_open(); });
    if (clients_.size() < max_clients) return;
    const auto idle = std::find_if(clients_.begin(), clients_.end(),
                                   [](const auto& client) { return !client.lock()->is_being_served(); });
    (idle == clients_.end() ? clients_.front() : *idle).lock()->close();
  }

  EventLoop& loop_;
  PageSource source_;
  tcp::acceptor acceptor_;
  ListenAddress address_;
  Timer pause_, next_step_;
  std::optional<TimePoint> last_gzip_scrape_;
  std::optional<MetricsPage> coming_page_;
  std::vector<std::weak_ptr<HttpClient>> clients_;  // oldest first
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  text = trim(text);
  const size_t colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_number<uint16_t>(text.substr(colon + 1), 10);
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() && !bracketed) host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";

  std::error_code error;
  const bool is_v6 = asio::ip::make_address(host, error).is_v6();
  if (!port || error || is_v6 != bracketed) {
    return usage_error("'{}' is not a numeric address and a port, such as 127.0.0.1:9315, [::1]:9315 or :9315", text);
  }
  return ListenAddress{std::string(host), *port};
}

std::string to_string(const ListenAddress& address) {
  const bool is_v6 = address.host.find(':') != std::string::npos;
  return is_v6 ? fmt::format("[{}]:{}", address.host, address.port) : fmt::format("{}:{}", address.host, address.port);
}

Result<std::unique_ptr<MetricsServer>> MetricsServer::listen(EventLoop& loop, const ListenAddress& address,
                                                             Source source) {
  auto server = std::make_unique<AsioMetricsServer>(dynamic_cast<AsioLoop&>(loop), std::move(source));
  if (const std::error_code error = server->open(address)) {
    return fail("cannot listen on {}: {}", to_string(address), error.message());
  }
  return server;
}

}  // namespace ibx
