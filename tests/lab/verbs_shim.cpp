// A preloadable stand-in for libibverbs that lists the lab's ports and moves no data. It is enough for the stock ibacm
// (SA lookups and preloaded hosts, not its multicast protocol), for `ib_acme -A`, and for librdmacm's rdma_getaddrinfo.
//
// The functions take C linkage from their declarations in verbs.h.
#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cstring>

#undef ibv_query_port
#undef ibv_reg_mr

namespace {

umad_port_t port_of(ibv_context* context, int number) {
  umad_port_t port{};
  umad_get_port(context->device->name, number, &port);
  return port;
}

umad_ca_t adapter_of(ibv_device* device) {
  umad_ca_t adapter{};
  umad_get_ca(device->name, &adapter);
  return adapter;
}

template <class Object>
Object* new_in(ibv_context* context) {
  auto* object = new Object{};
  object->context = context;
  return object;
}

}  // namespace

ibv_device** ibv_get_device_list(int* count) {
  constexpr int most = 8;
  char names[most][UMAD_CA_NAME_LEN];
  const int found = umad_get_cas_names(names, most);
  auto** list = new ibv_device* [most + 1] {};
  for (int i = 0; i < found; ++i) {
    list[i] = new ibv_device{};
    list[i]->node_type = IBV_NODE_CA;
    list[i]->transport_type = IBV_TRANSPORT_IB;
    memcpy(list[i]->name, names[i], sizeof names[i]);
  }
  if (count != nullptr) *count = found;
  return list;
}

ibv_context* ibv_open_device(ibv_device* device) {
  auto* context = new ibv_context{};
  context->device = device;
  context->async_fd = eventfd(0, 0);
  context->ops.poll_cq = [](ibv_cq*, int, ibv_wc*) { return 0; };
  context->ops.req_notify_cq = [](ibv_cq*, int) { return 0; };
  context->ops.post_send = [](ibv_qp*, ibv_send_wr*, ibv_send_wr**) { return 0; };
  context->ops.post_recv = [](ibv_qp*, ibv_recv_wr*, ibv_recv_wr**) { return 0; };
  return context;
}

__be64 ibv_get_device_guid(ibv_device* device) { return adapter_of(device).node_guid; }
int ibv_get_device_index(ibv_device*) { return -1; }

int ibv_query_device(ibv_context* context, ibv_device_attr* attributes) {
  const umad_ca_t adapter = adapter_of(context->device);
  *attributes = {};
  attributes->node_guid = adapter.node_guid;
  attributes->phys_port_cnt = adapter.numports;
  return 0;
}

int ibv_query_port(ibv_context* context, uint8_t number, _compat_ibv_port_attr* out) {
  const umad_port_t port = port_of(context, number);
  auto* attributes = reinterpret_cast<ibv_port_attr*>(out);
  attributes->state = static_cast<ibv_port_state>(port.state);
  attributes->max_mtu = attributes->active_mtu = IBV_MTU_2048;
  attributes->gid_tbl_len = 1;
  attributes->pkey_tbl_len = port.pkeys_size;
  attributes->lid = port.base_lid;
  attributes->sm_lid = port.sm_lid;
  attributes->lmc = port.lmc;
  attributes->subnet_timeout = 18;
  attributes->active_width = 2;
  attributes->active_speed = 1;
  attributes->link_layer = IBV_LINK_LAYER_INFINIBAND;
  return 0;
}

int ibv_query_gid(ibv_context* context, uint8_t number, int index, ibv_gid* gid) {
  const umad_port_t port = port_of(context, number);
  gid->global.subnet_prefix = port.gid_prefix;
  gid->global.interface_id = port.port_guid;
  return index == 0 ? 0 : -1;
}

int ibv_query_pkey(ibv_context* context, uint8_t number, int index, __be16* pkey) {
  const umad_port_t port = port_of(context, number);
  if (static_cast<unsigned>(index) >= port.pkeys_size) return -1;
  *pkey = htobe16(port.pkeys[index]);
  return 0;
}

int ibv_get_pkey_index(ibv_context* context, uint8_t number, __be16 wanted) {
  __be16 pkey = 0;
  for (int index = 0; ibv_query_pkey(context, number, index, &pkey) == 0; ++index) {
    if (pkey == wanted) return index;
  }
  return -1;
}

ibv_pd* ibv_alloc_pd(ibv_context* context) { return new_in<ibv_pd>(context); }
ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) { return new_in<ibv_comp_channel>(context); }
ibv_cq* ibv_create_cq(ibv_context* context, int, void*, ibv_comp_channel*, int) { return new_in<ibv_cq>(context); }
ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr*) { return new_in<ibv_qp>(domain->context); }
ibv_mr* ibv_reg_mr(ibv_pd* domain, void*, size_t, int) { return new_in<ibv_mr>(domain->context); }
ibv_ah* ibv_create_ah(ibv_pd* domain, ibv_ah_attr*) { return new_in<ibv_ah>(domain->context); }

int ibv_get_cq_event(ibv_comp_channel*, ibv_cq**, void**) {
  for (;;) pause();
}

int ibv_modify_qp(ibv_qp*, ibv_qp_attr*, int) { return 0; }
int ibv_attach_mcast(ibv_qp*, const ibv_gid*, uint16_t) { return 0; }
int ibv_detach_mcast(ibv_qp*, const ibv_gid*, uint16_t) { return 0; }
int ibv_close_device(ibv_context*) { return 0; }
void ibv_free_device_list(ibv_device** list) { delete[] list; }

int ibv_dereg_mr(ibv_mr* region) {
  delete region;
  return 0;
}

int ibv_destroy_ah(ibv_ah* address) {
  delete address;
  return 0;
}
