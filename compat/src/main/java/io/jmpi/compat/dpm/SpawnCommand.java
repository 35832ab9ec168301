package io.jmpi.compat.dpm;

import static mpi.MPI.ERR_ARG;
import static mpi.MPI.ERR_SPAWN;

import io.jmpi.compat.base.MpiError;
import io.jmpi.runtime.info.ClassArchive;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A program to spawn some copies of.
 *
 * @param hints the keys of its {@code Info}
 */
public record SpawnCommand(String program, List<String> arguments, int copies, Map<String, String> hints) {
    static final String LAUNCHER_TICKET = "JMPI_TICKET";

    private static final Set<String> LAUNCHER_VARIABLES = Set.of(LAUNCHER_TICKET, "JMPI_RANK", "JMPI_SIZE");
    private static final Set<String> CLASS_PATH_OPTIONS = Set.of("-cp", "-classpath", "--class-path");
    private static final Set<String> OPTIONS_WITH_VALUE = Set.of(
            "-p",
            "--module-path",
            "--add-modules",
            "--add-opens",
            "--add-exports",
            "--add-reads",
            "--enable-native-access");
    private static final Set<String> PLACEMENT_HINTS = Set.of("host", "hostfile", "add-host", "add-hostfile");

    /** Checks the arguments. */
    public SpawnCommand {
        if (copies < 1) {
            throw new MpiError(ERR_ARG, "cannot spawn " + copies + " copies of " + program + "; give 1 or more");
        }
        hints.forEach((key, value) -> {
            if (PLACEMENT_HINTS.contains(key) && !(key.equals("host") && LocalHost.isThisOne(value))) {
                throw MpiError.unsupported(
                        "spawning on other hosts, which the key " + key + " asks for",
                        "spawn from a rank of that host");
            }
        });
    }

    Process start(SpawnEnvironment birth) {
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
        environment.put(SpawnEnvironment.VARIABLE, birth.encode());
        environment.put("CLASSPATH", classPath());
        try {
            return builder.command(commandLine()).start();
        } catch (IOException e) {
            throw new MpiError(ERR_SPAWN, e.getMessage() + "; give \"java\" or the path of a program", e);
        } catch (OutOfMemoryError e) {
            // The JVM needs a thread for each child. The other parents must hear of this, or they would wait.
            throw new MpiError(ERR_SPAWN, "cannot start " + program + ": " + e, e);
        }
    }

    /** A bare {@code java} is this one, since the one on the path may be too old. Any gets jmpi and its settings. */
    private List<String> commandLine() throws IOException {
        List<String> line = new ArrayList<>();
        line.add(
                program.equals("java")
                        ? Path.of(System.getProperty("java.home"), "bin", "java")
                                .toString()
                        : program);
        if (!line.getFirst().endsWith("/java")) {
            line.addAll(arguments);
            return line;
        }
        // A JVM that is killed would leave the file of its counters behind.
        line.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData"));
        if (program.equals("java")) {
            line.addAll(ClassArchive.options(arguments));
        }
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("jmpi.")) {
                line.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        ArrayDeque<String> rest = new ArrayDeque<>(arguments);
        while (rest.size() > 1 && rest.getFirst().startsWith("-")) {
            String option = rest.removeFirst();
            if (option.equals("-jar")) {
                String jar = rest.removeFirst();
                line.addAll(List.of("-cp", jar + ":" + classPath(), mainClassOf(jar)));
                break;
            }
            line.add(option);
            if (CLASS_PATH_OPTIONS.contains(option)) {
                line.add(rest.removeFirst() + ":" + classPath());
            } else if (OPTIONS_WITH_VALUE.contains(option)) {
                line.add(rest.removeFirst());
            }
        }
        line.addAll(rest);
        return line;
    }

    /** The option {@code -jar} would shut out the class path. */
    private String mainClassOf(String jar) throws IOException {
        try (JarFile file =
                new JarFile(Path.of(hints.getOrDefault("wdir", "")).resolve(jar).toFile())) {
            Manifest manifest = file.getManifest();
            String main = manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
            if (main == null) {
                throw new MpiError(ERR_SPAWN, jar + " has no Main-Class; spawn it with -cp and the name of a class");
            }
            return main;
        }
    }

    /** This JVM's, made absolute. Under {@code jmpirun -jar} it lacks jmpi's jars, which lie in one folder. */
    private static String classPath() {
        List<Path> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":", -1)) {
            entries.add(Path.of(entry).toAbsolutePath().normalize());
        }
        Path ownJar = ownJar();
        if (ownJar != null && !entries.contains(ownJar)) {
            entries.add(ownJar.resolveSibling("*"));
        }
        return entries.stream().map(Path::toString).collect(Collectors.joining(":"));
    }

    private static @Nullable Path ownJar() {
        CodeSource source = SpawnCommand.class.getProtectionDomain().getCodeSource();
        try {
            return source == null || !source.getLocation().getProtocol().equals("file")
                    ? null
                    : Path.of(source.getLocation().toURI());
        } catch (URISyntaxException unusable) {
            return null;
        }
    }
}
