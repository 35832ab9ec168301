package io.jmpi.launcher;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.jar.Attributes;
import java.util.jar.JarFile;

/** Where the JDK and jmpi's jars are. All the jars lie in one folder, and the launcher's manifest lists the others. */
final class Installation {
    private Installation() {}

    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    static Path launcherJar() {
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

    static String classPath() {
        Path launcher = launcherJar();
        StringJoiner classPath = new StringJoiner(File.pathSeparator).add(launcher.toString());
        try (JarFile jar = new JarFile(launcher.toFile())) {
            String others = jar.getManifest().getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
            for (String name : others.split(" ", -1)) {
                classPath.add(launcher.resolveSibling(name).toString());
            }
        } catch (IOException e) {
            throw new LaunchException("cannot read " + launcher + " (" + e + "); start jmpi by its scripts in bin", e);
        }
        return classPath.toString();
    }
}
