package io.jmpi.runtime.wireup;

import io.jmpi.btl.sm.SmConfig;
import io.jmpi.mtl.EngineConfig;
import io.jmpi.mtl.RendezvousProtocol;
import io.jmpi.mtl.ipc.IpcBounds;
import io.jmpi.ofi.provider.CacheBounds;
import io.jmpi.runtime.coll.plan.PlanConfig;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Turns settings into the lower layers' configuration, and picks the values that were left to jmpi. */
public record ConfigFactory(Settings settings, int jobSize) {
    private static final long KIB = 1 << 10;
    private static final long MIB = 1 << 20;

    public long creditPerPeer() {
        return settings.get(Setting.EAGER_CREDIT).orElse(Math.clamp(32 * MIB / jobSize, 128 * KIB, 16 * MIB));
    }

    public SmConfig sharedMemory() {
        long ring = settings.get(Setting.SM_RING_SIZE).orElse(jobSize > 64 ? 128 * KIB : 256 * KIB);
        Set<String> paths = settings.valueOf(Setting.SM_PATHS);
        return new SmConfig(
                (int) ring,
                paths.contains("mapped"),
                paths.contains("cma"),
                paths.contains("ring"),
                settings.failureLimit());
    }

    public PlanConfig collectives() {
        return new PlanConfig(
                settings.get(Setting.COLL_ALGORITHMS).orElse(List.of()),
                settings.valueOf(Setting.COLL_SEGMENT),
                settings.valueOf(Setting.COLL_REPRODUCIBLE),
                settings.valueOf(Setting.COLL_CHECK));
    }

    public boolean usesNccl() {
        return deviceCollectives().equals("nccl");
    }

    private String deviceCollectives() {
        return settings.valueOf(Setting.COLL_DEVICE);
    }

    int simulatedHosts() {
        return settings.valueOf(Setting.SIMULATED_HOSTS).intValue();
    }

    /** The settings in which ranks must not differ. */
    String commonSettings() {
        return collectives().summary() + " coll.sm="
                + settings.valueOf(Setting.COLL_SM) + " coll.device=" + deviceCollectives()
                + " simulated.hosts=" + simulatedHosts();
    }

    CacheBounds cacheBounds() {
        long entries = settings.valueOf(Setting.OFI_CACHE_ENTRIES);
        return new CacheBounds((int) entries, settings.valueOf(Setting.OFI_CACHE_SIZE));
    }

    IpcBounds ipcBounds() {
        long entries = settings.valueOf(Setting.IPC_CACHE_ENTRIES);
        return new IpcBounds((int) entries, settings.valueOf(Setting.IPC_CACHE_SIZE));
    }

    public long spinMicros(boolean oversubscribed) {
        return settings.get(Setting.SPIN_MICROS).orElse(oversubscribed ? 0L : 50L);
    }

    EngineConfig engine(List<RendezvousProtocol.Factory> protocols, boolean oversubscribed, boolean heavily) {
        long spinMicros = spinMicros(oversubscribed);
        long eagerLimit = settings.get(Setting.EAGER_LIMIT).orElse((long) EngineConfig.CHANNELS_EAGER_LIMIT);
        return new EngineConfig(
                protocols,
                (int) eagerLimit,
                creditPerPeer(),
                TimeUnit.MICROSECONDS.toNanos(spinMicros),
                spinMicros == 0 && heavily);
    }
}
