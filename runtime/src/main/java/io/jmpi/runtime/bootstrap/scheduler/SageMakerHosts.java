package io.jmpi.runtime.bootstrap.scheduler;

import io.jmpi.MpiException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The hosts of a SageMaker training job. SageMaker lists them in a file, and its training toolkit in variables too.
 *
 * @param source that file or variable, for messages
 */
public record SageMakerHosts(List<String> hosts, String current, String source) {
    private static final String HOSTS = "SM_HOSTS";
    private static final String CURRENT = "SM_CURRENT_HOST";
    private static final String BASE = "SAGEMAKER_BASE_DIR";

    /** Null unless this is a training job of several hosts. */
    public static @Nullable SageMakerHosts find(Map<String, String> environment) {
        Variables variables = new Variables(environment);
        Path file = Path.of(variables.has(BASE) ? variables.text(BASE) : "/opt/ml", "input/config/resourceconfig.json");
        String source = variables.has(HOSTS) ? HOSTS : file.toString();
        try {
            if (variables.has(HOSTS)) {
                List<String> hosts = JsonStrings.ofArray(variables.text(HOSTS));
                return hosts.size() == 1 ? null : checked(hosts, List.of(variables.text(CURRENT)), source);
            }
            if (!Files.exists(file)) {
                return null;
            }
            Map<String, List<String>> members = JsonStrings.ofObject(Files.readString(file));
            List<String> hosts = members.getOrDefault("hosts", List.of());
            return hosts.size() == 1 ? null : checked(hosts, members.getOrDefault("current_host", List.of()), source);
        } catch (IOException | IllegalArgumentException e) {
            throw new MpiException(
                    "cannot take SageMaker's hosts from " + source + ": "
                            + (e instanceof IOException ? e : e.getMessage()) + "; set " + HOSTS
                            + " as in [\"algo-1\",\"algo-2\"], and " + CURRENT + " to one of those",
                    e);
        }
    }

    /** The place of this host in the list. */
    public int index() {
        return hosts.indexOf(current);
    }

    private static SageMakerHosts checked(List<String> hosts, List<String> current, String source) {
        if (current.size() != 1 || !hosts.contains(current.getFirst())) {
            throw new IllegalArgumentException("the current host is not one of them");
        }
        if (Set.copyOf(hosts).size() != hosts.size()) {
            throw new IllegalArgumentException("a host is there twice");
        }
        return new SageMakerHosts(hosts, current.getFirst(), source);
    }
}
