package io.jmpi.runtime.info;

import io.jmpi.accelerator.Vendor;
import io.jmpi.btl.Channel;
import io.jmpi.btl.ofi.OfiChannel;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.wireup.ConfigFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The value in force of each setting, and where it comes from. */
final class SettingsReport {
    private final Settings settings;

    /** What jmpi picks for the settings that have no fixed default. */
    private final Map<Setting<?>, String> picked = new HashMap<>();

    SettingsReport(Settings settings) {
        this.settings = settings;
        int cores = Runtime.getRuntime().availableProcessors();
        ConfigFactory configs = new ConfigFactory(settings, cores);
        String job = " for a job of " + cores;
        pick(Setting.EAGER_CREDIT, size(configs.creditPerPeer()), job);
        pick(Setting.SM_RING_SIZE, size(configs.sharedMemory().ringCapacity()), job);
        pick(Setting.SPIN_MICROS, Long.toString(configs.spinMicros(false)), " unless the host is oversubscribed");
        pick(
                Setting.EAGER_LIMIT,
                size(Channel.DEFAULT_EAGER_LIMIT) + ", and " + size(OfiChannel.EAGER_LIMIT) + " over libfabric",
                "");
        pick(Setting.COLL_ALGORITHMS, "those of the built-in table", "");
        pick(Setting.ADDRESS, "the one that reaches the coordinator", "");
        pick(Setting.LIBPMIX, "the launcher's own, or else libpmix.so.2", "");
        pick(
                Setting.ACCELERATORS,
                Stream.of(Vendor.values()).map(Vendor::keyword).collect(Collectors.joining(",")),
                "");
        // These stay so on a host that lacks libfabric.
        for (Setting<?> setting : List.of(Setting.LIBFABRIC, Setting.PROVIDER, Setting.OFI_NICS)) {
            pickForHost(setting, "none");
        }
    }

    /** Notes what was found on this host. */
    void pickForHost(Setting<?> setting, String value) {
        pick(setting, value, " on this host");
    }

    List<String> lines() {
        List<String> lines = new ArrayList<>(List.of("Settings (system property, variable):"));
        for (Setting<?> setting : Setting.all()) {
            lines.add("  " + setting.property() + ", " + setting.variable() + " = " + valueOf(setting));
            lines.add("      " + setting.help());
        }
        return lines;
    }

    private String valueOf(Setting<?> setting) {
        if (settings.get(setting).isPresent()) {
            return settings.text(setting) + " (from the " + settings.origin(setting) + ")";
        }
        return Objects.requireNonNullElseGet(picked.get(setting), () -> setting.defaultText() + " (default)");
    }

    private void pick(Setting<?> setting, String value, String condition) {
        picked.put(setting, value + " (default" + condition + ")");
    }

    /** In a form that the setting would take. */
    private static String size(long bytes) {
        if (bytes == 0 || bytes % (1 << 10) != 0) {
            return Long.toString(bytes);
        }
        return bytes % (1 << 20) == 0 ? (bytes >> 20) + "m" : (bytes >> 10) + "k";
    }
}
