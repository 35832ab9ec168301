package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.ofi.Libfabric;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.ofi.provider.EndpointConfig;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.settings.Setting;
import io.jmpi.runtime.settings.Settings;
import io.jmpi.runtime.trace.Recorder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out the settings that the ranks will have, so that a bad one is refused once and before they start. */
final class RankSettings {
    private static final String DEFINITION = "-Djmpi.";

    private RankSettings() {}

    /** Turns the launcher's options into system properties. They come last, and so outrank any others. */
    static Program apply(LaunchOptions options, Program program, Map<String, String> variables) {
        List<String> jvmOptions = new ArrayList<>(program.jvmOptions());
        define(jvmOptions, Setting.TRANSPORT, options.transport);
        define(jvmOptions, Setting.PROVIDER, options.provider);
        define(jvmOptions, Setting.STATS, options.stats ? "true" : null);
        define(jvmOptions, Setting.REPORT_STACKS, options.reportsStacks ? "true" : null);
        if (options.traceFile != null) {
            jvmOptions.add("-D" + Recorder.TRACE_PROPERTY + "=" + Recorder.originOfNewTrace());
        }
        // A rank that stands at a breakpoint is not dead.
        if ((options.debugs() || jvmOptions.stream().anyMatch(option -> option.startsWith("-agentlib:jdwp")))
                && !variables.containsKey(Setting.FAILURE_SECONDS.variable())) {
            jvmOptions.addFirst(DEFINITION + Setting.FAILURE_SECONDS.name() + "=0");
        }
        return program.withOptions(jvmOptions);
    }

    private static void define(List<String> jvmOptions, Setting<?> setting, @Nullable String value) {
        if (value == null) {
            return;
        }
        if (value.isBlank()) {
            throw new LaunchException("--" + setting.name() + " is empty; give it a value, or auto to let jmpi choose");
        }
        jvmOptions.add("-D" + setting.property() + "=" + value);
    }

    /** The settings of a JVM with these options, and with these variables on top of our own. */
    static Settings resolve(List<String> jvmOptions, Map<String, String> variables) {
        Map<String, String> given = new HashMap<>();
        for (Setting<?> setting : Setting.all()) {
            if (variables.containsKey(setting.variable())) {
                given.put(setting.name(), variables.get(setting.variable()));
            }
        }
        // Every name is passed on, so that a misspelt one is refused.
        for (String option : jvmOptions) {
            if (option.startsWith(DEFINITION)) {
                String[] parts = option.substring(DEFINITION.length()).split("=", 2);
                given.put(parts[0], parts.length == 2 ? parts[1] : "");
            }
        }
        try {
            return Settings.resolve(given);
        } catch (IllegalArgumentException e) {
            throw new LaunchException(String.valueOf(e.getMessage()), e);
        }
    }

    /** Checks that a libfabric or a provider that the settings ask for is there. */
    static void checkFabric(Settings settings, Map<String, String> variables) {
        if (settings.namesFabric() && !changeLibfabric(variables)) {
            try {
                findProvider(settings);
            } catch (OfiException e) {
                throw new LaunchException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    /** With such a variable the ranks may find a libfabric, or a provider, that this process cannot. */
    private static boolean changeLibfabric(Map<String, String> variables) {
        return variables.keySet().stream()
                .anyMatch(name -> (name.startsWith("FI_") || name.startsWith("LD_"))
                        && !Objects.equals(variables.get(name), System.getenv(name)));
    }

    private static void findProvider(Settings settings) {
        // Or else EFA would give the launcher a context on GPU 0, for as long as the job runs.
        Libfabric.limitDevicesTo(Set.of());
        Libfabric library = Libfabric.load(settings.get(Setting.LIBFABRIC).orElse(null));
        String wanted = settings.get(Setting.PROVIDER).orElse(null);
        if (wanted != null
                && library.providers().stream()
                        .noneMatch(provider -> provider.name().equals(wanted))) {
            // Some providers work though they are not listed. For the rest, this throws with the cure.
            library.open(new EndpointConfig(wanted, true, 0)).close();
        }
    }
}
