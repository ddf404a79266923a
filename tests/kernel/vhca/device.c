// The device and its port, as the RDMA core sees them.
#include "adapter.h"

static int query_device(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata) {
  *attr = (struct ib_device_attr){.sys_image_guid = ib->node_guid,
                                  .max_mr_size = ~0ULL,
                                  .page_size_cap = PAGE_SIZE,
                                  .kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
                                  .max_qp = 1024,
                                  .max_qp_wr = 16384,
                                  .max_send_sge = MAX_SGE,
                                  .max_recv_sge = MAX_SGE,
                                  .max_cq = 1024,
                                  .max_cqe = 65536,
                                  .max_mr = 65536,
                                  .max_pd = 1024,
                                  .max_ah = 65536,
                                  .max_mcast_grp = 1024,
                                  .max_pkeys = VHCA_PKEYS};
  return 0;
}

static int query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr) {
  const struct adapter *adapter = OUTER(adapter, ib);
  const struct vhca_port *port = &adapter->port;
  *attr =
      (struct ib_port_attr){.state = port->state,
                            .phys_state = port->physical_state,
                            .lid = port->lid,
                            .lmc = port->lmc,
                            .sm_lid = port->sm_lid,
                            .sm_sl = port->sm_sl,
                            .active_width = port->width,
                            .active_speed = port->speed,
                            .subnet_timeout = 18,
                            .max_vl_num = 4,
                            .port_cap_flags = (port->capabilities & ~IB_PORT_SM) | (adapter->is_sm ? IB_PORT_SM : 0),
                            .max_msg_sz = VHCA_MTU,
                            .max_mtu = IB_MTU_4096,
                            .active_mtu = IB_MTU_2048,
                            .gid_tbl_len = 1,
                            .pkey_tbl_len = VHCA_PKEYS};
  return 0;
}

static int modify_port(struct ib_device *ib, u32 number, int mask, struct ib_port_modify *change) {
  struct adapter *adapter = OUTER(adapter, ib);
  struct outgoing *out;
  if (!((change->set_port_cap_mask | change->clr_port_cap_mask) & IB_PORT_SM)) return 0;
  out = new_outgoing(VHCA_IS_SM, 0);
  if (!out) return -ENOMEM;
  out->message.is_sm = adapter->is_sm = change->set_port_cap_mask & IB_PORT_SM;
  hand_to_cable(adapter, out);
  return 0;
}

static int get_port_immutable(struct ib_device *ib, u32 number, struct ib_port_immutable *facts) {
  *facts = (struct ib_port_immutable){.pkey_tbl_len = VHCA_PKEYS,
                                      .gid_tbl_len = 1,
                                      .core_cap_flags = RDMA_CORE_PORT_IBA_IB,
                                      .max_mad_size = IB_MGMT_MAD_SIZE};
  return 0;
}

static int query_gid(struct ib_device *ib, u32 number, int index, union ib_gid *gid) {
  gid->global.subnet_prefix = OUTER(adapter, ib)->port.prefix;
  gid->global.interface_id = OUTER(adapter, ib)->port.port_guid;
  return 0;
}

static int query_pkey(struct ib_device *ib, u32 number, u16 index, u16 *pkey) {
  if (index >= VHCA_PKEYS) return -EINVAL;
  *pkey = OUTER(adapter, ib)->port.pkeys[index];
  return 0;
}

static int create_ah(struct ib_ah *ib, struct rdma_ah_init_attr *init, struct ib_udata *udata) {
  OUTER(address, ib)->attr = *init->ah_attr;
  return 0;
}

static int query_ah(struct ib_ah *ib, struct rdma_ah_attr *attr) {
  *attr = OUTER(address, ib)->attr;
  attr->grh.sgid_attr = NULL;
  return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access) {
  return kzalloc(sizeof(struct ib_mr), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}
static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 size, u64 iova, int access, struct ib_udata *udata) {
  return get_dma_mr(pd, access);
}
static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata) { return kfree(mr), 0; }
static int destroy_ah(struct ib_ah *ah, u32 flags) { return 0; }
static int accept_domain(struct ib_pd *pd, struct ib_udata *udata) { return 0; }
static int accept_context(struct ib_ucontext *context, struct ib_udata *udata) { return 0; }
static void forget_context(struct ib_ucontext *context) {}
static void firmware(struct ib_device *ib, char *text) { strcpy(text, "1.0.0"); }

static const struct ib_device_ops operations = {
    .owner = THIS_MODULE,
    .driver_id = RDMA_DRIVER_QIB,
    .uverbs_abi_ver = 1,
    .query_device = query_device,
    .query_port = query_port,
    .modify_port = modify_port,
    .get_port_immutable = get_port_immutable,
    .query_gid = query_gid,
    .query_pkey = query_pkey,
    .get_dev_fw_str = firmware,
    .process_mad = process_mad,
    .alloc_ucontext = accept_context,
    .dealloc_ucontext = forget_context,
    .disassociate_ucontext = forget_context,
    .alloc_pd = accept_domain,
    .dealloc_pd = accept_domain,
    .get_dma_mr = get_dma_mr,
    .reg_user_mr = reg_user_mr,
    .dereg_mr = dereg_mr,
    .create_ah = create_ah,
    .create_user_ah = create_ah,
    .query_ah = query_ah,
    .destroy_ah = destroy_ah,
    .create_cq = create_cq,
    .destroy_cq = destroy_cq,
    .poll_cq = poll_cq,
    .req_notify_cq = req_notify_cq,
    .create_qp = create_qp,
    .modify_qp = modify_qp,
    .query_qp = query_qp,
    .destroy_qp = destroy_qp,
    .post_send = post_send,
    .post_recv = post_recv,
    .attach_mcast = attach_mcast,
    .detach_mcast = detach_mcast,
    INIT_RDMA_OBJ_SIZE(ib_ah, address, ib),
    INIT_RDMA_OBJ_SIZE(ib_cq, completion_queue, ib),
    INIT_RDMA_OBJ_SIZE(ib_pd, domain, ib),
    INIT_RDMA_OBJ_SIZE(ib_qp, queue_pair, ib),
    INIT_RDMA_OBJ_SIZE(ib_ucontext, context, ib),
};

static int plug_in(struct adapter *adapter) {
  struct ib_device *ib = &adapter->ib;
  int error;
  ib->node_type = RDMA_NODE_IB_CA;
  ib->node_guid = adapter->port.node_guid;
  ib->phys_port_cnt = ib->num_comp_vectors = 1;
  ib->dev.parent = vhca_control.this_device;
  memcpy(ib->node_desc, adapter->port.description, sizeof ib->node_desc);
  ib->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) | BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ) |
                         BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) | BIT_ULL(IB_USER_VERBS_CMD_POST_RECV);
  ib_set_device_ops(ib, &operations);
  error = ib_register_device(ib, adapter->port.name, NULL);
  adapter->registered = !error;
  return error;
}

void announce(struct adapter *adapter, enum ib_event_type what) {
  ib_dispatch_event(&(struct ib_event){.device = &adapter->ib, .event = what, .element.port_num = 1});
}

int update_port(struct adapter *adapter, const struct vhca_port *now) {
  const struct vhca_port was = adapter->port;
  adapter->port = *now;
  if (!adapter->registered) return plug_in(adapter);
  if (was.prefix != now->prefix) announce(adapter, IB_EVENT_GID_CHANGE);
  if (memcmp(was.pkeys, now->pkeys, sizeof was.pkeys)) announce(adapter, IB_EVENT_PKEY_CHANGE);
  if (was.lid != now->lid) announce(adapter, IB_EVENT_LID_CHANGE);
  if (was.sm_lid != now->sm_lid) announce(adapter, IB_EVENT_SM_CHANGE);
  if ((was.state == IB_PORT_ACTIVE) != (now->state == IB_PORT_ACTIVE))
    announce(adapter, now->state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
  return 0;
}
