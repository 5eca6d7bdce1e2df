// Expo looks for a package's config plugin under this name.
module.exports = require('./dist/lib/shipping/expo-plugin').withThinkcap
