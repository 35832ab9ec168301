package io.jmpi.compat.dpm;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_SPAWN;

import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.jvm.RankVariables;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A program to spawn some copies of.
 *
 * @param hints the keys of its {@code Info}
 */
public record SpawnCommand(String program, List<String> arguments, int copies, Map<String, String> hints) {
    static final String LAUNCHER_TICKET = "JMPI_TICKET";

    /** Like the {@link RankVariables}, these describe the parent. */
    private static final Set<String> LAUNCHER_VARIABLES =
            Set.of(LAUNCHER_TICKET, "JMPI_RANK", "JMPI_SIZE", "RANK", "WORLD_SIZE");

    private static final Set<String> PLACEMENT_HINTS = Set.of("host", "hostfile", "add-host", "add-hostfile");

    /** Refuses what jmpi cannot spawn. */
    public SpawnCommand {
        if (copies < 1) {
            throw ERR_ARG.error("cannot spawn " + copies + " copies of " + program + "; give 1 or more");
        }
        hints.forEach((key, value) -> {
            if (PLACEMENT_HINTS.contains(key) && !(key.equals("host") && isThisHost(value))) {
                throw MpiError.unsupported(
                        "spawning on other hosts, which the key " + key + " asks for",
                        "spawn from a rank of that host");
            }
        });
    }

    Process start(SpawnEnvironment spawned) {
        ProcessBuilder builder = new ProcessBuilder()
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        String directory = hints.get("wdir");
        if (directory != null) {
            builder.directory(new File(directory));
        }
        Map<String, String> environment = builder.environment();
        environment.keySet().removeAll(LAUNCHER_VARIABLES);
        RankVariables.removeFrom(environment);
        environment.put(SpawnEnvironment.VARIABLE, spawned.encode());
        environment.put("CLASSPATH", JvmCommand.inheritedClassPath());
        try {
            return builder.command(commandLine(environment)).start();
        } catch (IllegalArgumentException e) {
            throw MpiError.as(ERR_SPAWN, e);
        } catch (IOException e) {
            throw ERR_SPAWN.error(e.getMessage() + "; give \"java\" or the path of a program", e);
        } catch (OutOfMemoryError e) {
            // The JVM needs a thread for each child. The other parents must hear of this, or they would wait.
            throw ERR_SPAWN.error("cannot start " + program + ": " + e, e);
        }
    }

    private List<String> commandLine(Map<String, String> environment) throws IOException {
        return Program.isJava(program)
                ? JvmCommand.forSpawn(program, arguments, Path.of(hints.getOrDefault("wdir", "")), environment)
                : Stream.concat(Stream.of(program), arguments.stream()).toList();
    }

    private static boolean isThisHost(String name) {
        return name.equals("localhost") || name.equals(Universe.hostName());
    }
}
