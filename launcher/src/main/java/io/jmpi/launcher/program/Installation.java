package io.jmpi.launcher.program;

import io.jmpi.launcher.base.LaunchException;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/** Where the JDK and jmpi's jars are. All the jars lie in one folder, and the launcher's manifest lists the others. */
public final class Installation {
    private static final Pattern LIBRARY_JAR = Pattern.compile(".*/jmpi-(?!launcher|examples)[^/]*");

    private Installation() {}

    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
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

    /** The rest: the launcher, the examples and what those depend on. */
    static String extras() {
        return select(false);
    }

    private static String select(boolean library) {
        StringJoiner classPath = new StringJoiner(File.pathSeparator);
        for (String jar : jars()) {
            if (LIBRARY_JAR.matcher(jar).matches() == library) {
                classPath.add(jar);
            }
        }
        return classPath.toString();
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
