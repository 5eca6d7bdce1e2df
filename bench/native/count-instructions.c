// A plugin for qemu-aarch64. At each getppid, it prints how many instructions have run since the
// last one. Debian has no package with qemu-plugin.h, so its few names are declared here.
#include <stdint.h>
#include <stdio.h>

enum { kAddToCounter = 0, kGetppid = 173 };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*callback)(uint64_t, void*));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin,
                                          void (*callback)(uint64_t, unsigned, int64_t));
void qemu_plugin_register_vcpu_tb_exec_inline(void* block, int operation, void* counter,
                                              uint64_t amount);
size_t qemu_plugin_tb_n_insns(const void* block);

int qemu_plugin_version = 1;
static uint64_t instructions;

static void on_translation(uint64_t plugin, void* block) {
  qemu_plugin_register_vcpu_tb_exec_inline(block, kAddToCounter, &instructions,
                                           qemu_plugin_tb_n_insns(block));
}

static void on_system_call(uint64_t plugin, unsigned processor, int64_t number) {
  if (number != kGetppid) return;
  dprintf(1, "%ju\n", (uintmax_t)instructions);
  instructions = 0;
}

int qemu_plugin_install(uint64_t plugin) {
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
  return 0;
}
