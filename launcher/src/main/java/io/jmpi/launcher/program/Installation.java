package io.jmpi.launcher.program;

import static java.util.stream.Collectors.joining;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.JvmCommand;
import io.jmpi.runtime.jvm.Program;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/** Where the JDK and jmpi's jars are. All the jars lie in one folder, and the launcher's manifest lists the others. */
public final class Installation {
    private static final Pattern LIBRARY_JAR = Pattern.compile(".*/jmpi-(?!launcher|examples)[^/]*");

    private Installation() {}

    /** A main class from jmpi's own jars. */
    public static Program builtIn(String main, List<String> jvmOptions, List<String> arguments) {
        return new Program(
                JvmCommand.java(), jvmOptions, launcherJar().toString(), Program.Form.CLASS, main, arguments);
    }

    public static Path launcherJar() {
        try {
            return Path.of(Installation.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    public static String classPath() {
        return String.join(File.pathSeparator, jars());
    }

    /** The jars of jmpi's own library. They hold nobody else's packages, so they may come before a program's. */
    public static String library() {
        return select(true);
    }

    /** A program's class path with jmpi's jars around it. The library comes first, as the CDS archive needs. */
    public static String classPathOf(Program program) {
        return String.join(File.pathSeparator, library(), program.classPath(), select(false));
    }

    /** A path to the launcher's jar without an equals sign, at which {@code -javaagent} would cut it. */
    public static Path agentJar(Path scratch) throws IOException {
        Path jar = launcherJar();
        return jar.toString().contains("=") ? Files.createSymbolicLink(scratch.resolve("agent.jar"), jar) : jar;
    }

    private static String select(boolean library) {
        return jars().stream()
                .filter(jar -> LIBRARY_JAR.matcher(jar).matches() == library)
                .collect(joining(File.pathSeparator));
    }

    private static List<String> jars() {
        Path launcher = launcherJar();
        List<String> jars = new ArrayList<>(List.of(launcher.toString()));
        try (JarFile jar = new JarFile(launcher.toFile())) {
            String others = jar.getManifest().getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
            for (String name : others.split(" ", -1)) {
                jars.add(launcher.resolveSibling(name).toString());
            }
        } catch (IOException e) {
            throw new LaunchException("cannot read " + launcher + " (" + e + "); start jmpi by its scripts in bin", e);
        }
        return jars;
    }
}
