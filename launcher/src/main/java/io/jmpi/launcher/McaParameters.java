package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Open MPI's parameters, which come along in pasted command lines and in variables. Those that place ranks, set their
 * grace period or give ssh its arguments take effect. For the others, this says what takes their place.
 */
final class McaParameters {
    // Each has its name in Open MPI 4, and its name in Open MPI 5.
    static final List<String> MAP_BY = List.of("rmaps_base_mapping_policy", "rmaps_default_mapping_policy");
    static final List<String> RANK_BY = List.of("rmaps_base_ranking_policy", "rmaps_default_ranking_policy");
    static final List<String> BIND_TO = List.of("hwloc_base_binding_policy", "hwloc_default_binding_policy");
    static final List<String> HOST_FILE = List.of("orte_default_hostfile", "prte_default_hostfile");
    static final List<String> OVERSUBSCRIBE = List.of("rmaps_base_oversubscribe");
    static final List<String> GRACE_PERIOD = List.of("odls_base_sigkill_timeout");
    static final List<String> SSH_ARGUMENTS = List.of("plm_rsh_args", "plm_ssh_args");

    private static final List<List<String>> HEEDED =
            List.of(MAP_BY, RANK_BY, BIND_TO, HOST_FILE, OVERSUBSCRIBE, GRACE_PERIOD, SSH_ARGUMENTS);

    /** Other parameters that would move or bind ranks. */
    private static final String OF_PLACEMENT = "(?!.*verbose|.*display|.*report)"
            + "(rmaps_.*|hwloc_.*(cpu|slot|bind_to|hwthread).*|[op]rte_(rankfile|default_dash_host|set_.*slots))";

    private final Map<String, String> given = new LinkedHashMap<>();
    private final Map<String, String> environment;

    McaParameters(List<String> namesAndValues, Map<String, String> environment) {
        this.environment = environment;
        for (int i = 0; i < namesAndValues.size(); i += 2) {
            given.put(namesAndValues.get(i), namesAndValues.get(i + 1));
        }
    }

    McaParameters withoutVariables() {
        McaParameters own = new McaParameters(List.of(), Map.of());
        own.given.putAll(given);
        return own;
    }

    /** The value that {@code --mca} has given, or null. */
    @Nullable
    String given(List<String> names) {
        return names.stream()
                .map(given::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** The same, or else the value of the parameter's variable. */
    @Nullable
    String get(List<String> names) {
        String value = given(names);
        return value != null
                ? value
                : names.stream()
                        .flatMap(name -> Stream.of("OMPI_MCA_" + name, "PRTE_MCA_" + name))
                        .map(environment::get)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    boolean isTrue(List<String> names) {
        String value = get(names);
        return value != null && value.matches("(?i)1|true|yes|on|enabled");
    }

    /** Says what to use for each parameter of {@code --mca} that has no effect. Refuses one that would place ranks. */
    List<String> advice() {
        return given.keySet().stream()
                .filter(name -> HEEDED.stream().noneMatch(names -> names.contains(name)))
                .map(name -> "for " + name + ", " + counterpart(name))
                .toList();
    }

    /** The variables that would place ranks, and that nothing reads. A site may have set them for every job. */
    List<String> unreadVariables() {
        return environment.keySet().stream()
                .filter(variable -> variable.matches("(OMPI|PRTE)_MCA_" + OF_PLACEMENT))
                // These go with the hosts of an allocation.
                .filter(variable -> !variable.matches(".*_(default_dash_host|set_default_slots)"))
                .filter(variable -> HEEDED.stream().flatMap(List::stream).noneMatch(variable::endsWith))
                .sorted()
                .toList();
    }

    private static String counterpart(String name) {
        if (name.matches(OF_PLACEMENT)) {
            throw new LaunchException("--mca " + name + " would change where ranks run, and jmpirun does not read it;"
                    + " use --map-by, --bind-to, --cpu-set or --rankfile");
        }
        if (name.matches("btl|mtl|pml|osc")) {
            return "use --transport";
        }
        if (name.contains("ofi_provider")) {
            return "use --provider";
        }
        if (name.matches(".*_if_(in|ex)clude")) {
            return "use -Djmpi.address=INTERFACE";
        }
        if (name.matches("(plm|orte)_(rsh|ssh)_.*")) {
            return "use --rsh";
        }
        return "see jmpi info, which lists the settings that -Djmpi.NAME=VALUE takes";
    }
}
