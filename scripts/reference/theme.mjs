// A TypeDoc plugin that trims the pages to what an app's developer looks up.
import { Application, Converter, ReflectionKind as Kind } from 'typedoc'
import { MarkdownTheme, ModuleRouter } from 'typedoc-plugin-markdown'

/** Types that exist only for inference, and the types that a reader should see in their place. */
const SHOWN_AS = {
  CheckedPrompt: 'Prompt',
  ActPrompt: 'Prompt',
  RunOptionsWith: 'RunOptions',
  ActOptionsWith: 'ActOptions'
}

/** The comments on these describe them better than their definitions do. */
const WITHOUT_DEFINITION = [
  ...['Config', 'GenerationParams', 'FinetuneOptions', 'EmbedderConfig', 'Budgets'],
  ...['DeepPartial', 'ReasoningEnd', 'RunEvent', 'limits']
]

/** These lead their sections. Other names follow in alphabetical order, and symbols come last. */
const LEADING = [
  ...['Llm', 'LlmOptions', 'Config', 'Prompt', 'RunOptions', 'GenerationParams'],
  ...['Response', 'Result', 'RunEvent', 'Stats', 'load', 'run', 'result', 'events']
]

function rankOf({ name }) {
  if (LEADING.includes(name)) return LEADING.indexOf(name)
  return LEADING.length + Number(name.startsWith('['))
}

const PREFIXES = { [Kind.Class]: 'class', [Kind.Function]: 'function', [Kind.Variable]: 'variable' }

/** Makes anchors such as `class-llm`, `llm-run` and `type-stats`. TypeDoc's own are numbered. */
class Router extends ModuleRouter {
  buildAnchors(target) {
    const { parent } = target
    const isExport = parent.kindOf(Kind.Module)
    if (!isExport && !parent.kindOf(Kind.ClassOrInterface)) return
    const prefix = isExport ? (PREFIXES[target.kind] ?? 'type') : parent.name
    const anchor = `${prefix}-${target.name.replace(/\W/g, '')}`.toLowerCase()
    this.anchors.set(target, anchor)
    this.fullUrls.set(target, `${this.fullUrls.get(isExport ? parent : parent.parent)}#${anchor}`)
  }
}

class Theme extends MarkdownTheme {
  getRenderContext(page) {
    const context = super.getRenderContext(page)
    const { partials, helpers } = context
    const { body, declarationTitle, intersectionType, referenceType } = partials
    const { getFlattenedDeclarations, hasUsefulTypeDetails } = helpers
    const linkTo = (target) => `[\`${target.name}\`](${context.urlTo(target)})`

    // A page begins with a list of its names, and so does a class that has many methods.
    partials.body = (model, options) => {
      const sections = model.categories ?? model.groups ?? []
      for (const { children } of sections) children.sort((a, b) => rankOf(a) - rankOf(b))
      const contents = sections
        .filter(
          ({ title, children }) =>
            model.kindOf(Kind.Module) || (title === 'Methods' && children.length > 5)
        )
        .map(({ title, children }) => `- ${title}: ${children.map(linkTo).join(', ')}`)
      return `${contents.join('\n')}\n\n${body(model, options)}`
    }
    // A signature shows its parameters and its result, so they need no sections of their own.
    partials.signatures = ({ signatures }, options) =>
      signatures.map((each) => partials.signature(each, options)).join('\n\n')
    partials.signatureReturns = () => ''
    // Inherited members are listed in place.
    partials.hierarchy = partials.inheritance = () => ''
    // The comment on a union describes its members, because editors show only that comment.
    helpers.hasUsefulTypeDetails = (type) => type.type !== 'union' && hasUsefulTypeDetails(type)
    helpers.getFlattenedDeclarations = (...args) =>
      getFlattenedDeclarations(...args).filter(
        ({ comment, type }) => comment ?? type?.declaration?.signatures
      )
    partials.declarationTitle = (model) =>
      WITHOUT_DEFINITION.includes(model.name) ? '' : declarationTitle(model)
    // `string & {}` is there to keep an editor's suggestions.
    partials.intersectionType = (type) =>
      type.types[0].name === 'string' ? '`string`' : intersectionType(type)
    partials.referenceType = (type) => {
      const shown = SHOWN_AS[type.name]
      if (shown) return linkTo(page.project.getChildByName(['thinkcap', shown]))
      const isInferred = ['unknown', 'OutputOf'].includes(type.typeArguments?.[0]?.name)
      return isInferred && type.reflection ? linkTo(type.reflection) : referenceType(type)
    }
    return context
  }
}

function simplify({ project }) {
  for (const signature of project.getReflectionsByKind(Kind.CallSignature)) {
    signature.typeParameters = undefined
  }
  // A property that is always undefined only tells the members of a union apart.
  for (const property of project.getReflectionsByKind(Kind.Property)) {
    if (property.type?.name === 'undefined') project.removeReflection(property)
    property.defaultValue = undefined // The type of a constant shows its value already.
  }
  // A frozen object gets a table of its properties.
  for (const variable of project.getReflectionsByKind(Kind.Variable)) {
    if (variable.type.name === 'Readonly') variable.type = variable.type.typeArguments[0]
  }
  // A getter goes in the table of properties.
  for (const accessor of project.getReflectionsByKind(Kind.Accessor)) {
    const { type, comment } = accessor.getSignature
    project.removeReflection(accessor.getSignature)
    Object.assign(accessor, { kind: Kind.Property, type, comment })
  }
}

/** An unnamed object type needs no comments if the comment above it describes all of it. */
function isDescribedAsWhole(owner) {
  if (!owner.kindOf(Kind.TypeLiteral)) return false
  return owner.parent.type?.declaration !== owner || !owner.children.some((each) => each.comment)
}

/** TypeDoc's own check of properties would want a comment on every field of every event. */
function checkProperties(project, logger) {
  for (const property of project.getReflectionsByKind(Kind.Property)) {
    if (property.hasComment() || isDescribedAsWhole(property.parent)) continue
    logger.validationWarning(`${property.getFriendlyFullName()} needs a comment.`)
  }
}

export function load(app) {
  app.renderer.defineRouter('thinkcap', Router)
  app.renderer.defineTheme('thinkcap', Theme)
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, simplify)
  app.on(Application.EVENT_VALIDATE_PROJECT, (project) => checkProperties(project, app.logger))
}
