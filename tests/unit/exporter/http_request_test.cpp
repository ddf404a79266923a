#include "exporter/http_request.h"

#include <gtest/gtest.h>

namespace ibx {
namespace {

HttpAnswer answer_to(std::string_view request) { return HttpRequestReader().feed(request).value().answer; }

TEST(HttpRequest, RoutesByMethodAndPath) {
  EXPECT_EQ(answer_to("GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n"), HttpAnswer::metrics);
  EXPECT_EQ(answer_to("GET /metrics?name=x HTTP/1.0\n\n"), HttpAnswer::metrics);
  EXPECT_EQ(answer_to("GET http://localhost:9315/metrics HTTP/1.1\r\n\r\n"), HttpAnswer::metrics);
  EXPECT_EQ(answer_to("GET / HTTP/1.1\r\n\r\n"), HttpAnswer::index);
  EXPECT_EQ(answer_to("GET /metricsx HTTP/1.1\r\n\r\n"), HttpAnswer::not_found);
  EXPECT_EQ(answer_to("POST /metrics HTTP/1.1\r\nContent-Length: 999999\r\n\r\n"), HttpAnswer::bad_method);
  EXPECT_EQ(answer_to("\x16\x03\x01 a TLS greeting"), HttpAnswer::bad_request);
}

TEST(HttpRequest, WaitsForTheEndOfTheHeaders) {
  const std::string_view request = "GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n";
  HttpRequestReader reader;
  for (std::size_t at = 0; at + 1 < request.size(); ++at) {
    ASSERT_FALSE(reader.feed(request.substr(at, 1))) << at;
  }
  EXPECT_EQ(reader.feed("\n").value().answer, HttpAnswer::metrics);
  EXPECT_EQ(reader.feed("rubbish").value().answer, HttpAnswer::metrics);
}

TEST(HttpRequest, ACutAtAnyPlaceChangesNothing) {
  for (const std::string_view request : {"GET /metrics HTTP/1.1\r\n\r\n", "GET /metrics HTTP/1.0\nA: b\nC:\n\n"}) {
    for (std::size_t cut = 1; cut < request.size(); ++cut) {
      HttpRequestReader reader;
      EXPECT_FALSE(reader.feed(request.substr(0, cut))) << cut;
      EXPECT_EQ(reader.feed(request.substr(cut)).value_or(HttpDecision()).answer, HttpAnswer::metrics) << cut;
    }
  }
}

TEST(HttpRequest, CompressesOnlyForThoseWhoAcceptIt) {
  const auto gets_gzip = [](const std::string& headers) {
    HttpRequestReader reader;
    for (const char byte : "GET /metrics HTTP/1.1\r\n" + headers + "\r\n\r") reader.feed({&byte, 1});
    return reader.feed("\n").value().gzip;
  };
  for (const char* headers : {"Accept-Encoding: gzip", "Host: a\r\naccept-encoding: br, GZIP;q=0.5\r\nA: b",
                              "Accept-Encoding: *", "Accept-Encoding: br\r\nAccept-Encoding: gzip"}) {
    EXPECT_TRUE(gets_gzip(headers)) << headers;
  }
  for (const char* headers : {"Host: gzip", "Accept-Encoding: identity", "Accept-Encoding: *, gzip; q=0.0"}) {
    EXPECT_FALSE(gets_gzip(headers)) << headers;
  }
}

TEST(HttpRequest, RefusesAnEndlessRequest) {
  EXPECT_EQ(answer_to("GET /" + std::string(max_http_request_size, 'a')), HttpAnswer::too_large);
}

TEST(HttpRequest, HeadGivesTheLengthWithoutTheBody) {
  const HttpDecision head = HttpRequestReader().feed("HEAD /metrics HTTP/1.1\r\n\r\n").value();
  EXPECT_FALSE(carries_metrics(head));
  const std::string response = http_response(head, 1234);
  EXPECT_NE(response.find("Content-Length: 1234\r\n"), std::string::npos);
  EXPECT_TRUE(response.ends_with("\r\n\r\n"));
}

}  // namespace
}  // namespace ibx
