# A probe's slow path saves only the general registers, so what it reaches may use no others, and
# may call nothing that the compiler thinks of.
SLOW_PATH_SOURCES += runtime/host/ring.c runtime/host/gate.c runtime/host/counters.c
$(call objects,$(SLOW_PATH_SOURCES)): FILE_FLAGS := -mgeneral-regs-only -ffreestanding \
	-fno-stack-protector -fno-sanitize=all
